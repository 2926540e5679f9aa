// Runs a threaded-code interpreter and a switch compiled to a jump table. Indirect jumps must not
// be taken for tail calls, and are no reason to leave an ordinary function untraced.
//
// calls: interpret=100 classify=5000 mix=5000
#include "hazard.h"

enum {
	ADD,
	CLASSIFY,
	LOOP,
	HALT
};

TRACED long mix(long a, long b)
{
	OPAQUE(a);
	return a + b;
}

TRACED long classify(unsigned kind, long x)
{
	switch (kind) {
	case 0:
		return mix(x, 1);
	case 1:
		return mix(x, x) - x;
	case 2:
		return mix(2, x) + 1;
	case 3:
		return mix(x * 3, 0) / 3;
	case 4:
		return mix(x, -7) + 9;
	case 5:
		return mix(x ^ 5, 5);
	default:
		return -1;
	}
}

TRACED long interpret(const unsigned char *program, int turns)
{
	static const void *const table[] = { &&add, &&sort, &&loop, &&halt };
	const unsigned char *pc = program;
	long value = 0;
	goto *table[*pc++];
add:
	value += 10;
	goto *table[*pc++];
sort:
	value = classify(turns % 5, value);
	goto *table[*pc++];
loop:
	if (--turns > 0)
		pc = program;
	goto *table[*pc++];
halt:
	return value;
}

int main(void)
{
	static const unsigned char program[] = { ADD, CLASSIFY, ADD, LOOP, HALT };
	for (int i = 0; i < 100; i++)
		CHECK(interpret(program, 50) == 1060);
	puts("100 runs gave 1060");
}

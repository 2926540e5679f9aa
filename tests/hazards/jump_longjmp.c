// Jumps out of 2000 traced frames at once, then out of three frames 50000 times from a function
// that stays open. Abandoned records send returns to the wrong place or pile up until a table is
// full.
//
// calls: far_jump=5 hot_loop=1 dive=160000 bail=50005
#include "hazard.h"
#include <setjmp.h>

static jmp_buf target;

TRACED void bail(int code)
{
	BARRIER();
	if (code)
		longjmp(target, code);
}

TRACED void dive(int depth, int code)
{
	if (depth > 1)
		dive(depth - 1, code);
	else
		bail(code);
	BARRIER();
}

TRACED int far_jump(void)
{
	switch (setjmp(target)) {
	case 0:
		dive(2000, 42);
		return -1;
	case 42:
		return 42;
	}
	return -2;
}

TRACED int hot_loop(void)
{
	volatile int landings = 0;
	if (setjmp(target))
		landings++;
	if (landings < 50000)
		dive(3, 1);
	return landings;
}

int main(void)
{
	for (int i = 0; i < 5; i++)
		CHECK(far_jump() == 42);
	CHECK(hot_loop() == 50000);
	puts("5 far jumps, 50000 near jumps");
}

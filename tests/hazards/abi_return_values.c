// Returns values in rax:rdx, xmm0:xmm1, mixed registers, memory, st0 and st0:st1. Exposes exit
// hooks that save only rax and xmm0, or that disturb the x87 stack.
//
// calls: two_longs=40000 four_floats=40000 mixed=40000 in_memory=40000 extended=40000
// calls: complex_extended=40000
#include "hazard.h"
#include <complex.h>

struct longs {
	long a, b;
};
struct floats {
	float a, b, c, d;
};
struct mixture {
	double real;
	long whole;
};
struct big {
	long v[6];
};

TRACED struct longs two_longs(long x)
{
	OPAQUE(x);
	return (struct longs){ x, ~x };
}
TRACED struct floats four_floats(int x)
{
	OPAQUE(x);
	return (struct floats){ x, x + 1, x + 2, -x };
}
TRACED struct mixture mixed(long x)
{
	OPAQUE(x);
	return (struct mixture){ x / 4.0, -x };
}
TRACED struct big in_memory(long x)
{
	OPAQUE(x);
	return (struct big){ { x, 1, 2, 3, 4, -x } };
}

/* The low bit is beyond the precision of a double. */
TRACED long double extended(long double x)
{
	BARRIER();
	return x + 0x1p60L;
}

TRACED long double complex complex_extended(long double x)
{
	long double complex z;
	BARRIER();
	__real__ z = x + 0x1p60L;
	__imag__ z = x - 0x1p61L;
	return z;
}

int main(void)
{
	for (int i = 0; i < 40000; i++) {
		struct longs l = two_longs(i);
		CHECK(l.a == i && l.b == ~i);
		struct floats f = four_floats(i);
		CHECK(f.a == i && f.b == i + 1 && f.c == i + 2 && f.d == -i);
		struct mixture m = mixed(i);
		CHECK(m.real == i / 4.0 && m.whole == -i);
		struct big b = in_memory(i);
		CHECK(b.v[0] == i && b.v[3] == 3 && b.v[5] == -i);
		CHECK(extended(i) - 0x1p60L == i);
		long double complex z = complex_extended(i);
		CHECK(creall(z) - 0x1p60L == i && cimagl(z) + 0x1p61L == i);
	}
	puts("all results arrived");
}

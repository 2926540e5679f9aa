// Passes more arguments than fit in registers, and doubles to a variadic function. Exposes hooks
// that clobber al or an argument register, even rarely, or that shift the arguments on the stack.
//
// calls: crowded=100000 variadic=200000
#include "hazard.h"
#include <stdarg.h>

TRACED double crowded(long a, long b, long c, long d, long e, long f, long g, long h, double p,
                      double q, double r, double s, double t, double u, double v, double w,
                      double x, float y)
{
	CHECK(b == a + 1 && c == a + 2 && d == a + 3 && e == a + 4 && f == a + 5);
	CHECK(g == a + 6 && h == a + 7);
	CHECK(q == p + 1 && r == p + 2 && s == p + 3 && t == p + 4 && u == p + 5);
	CHECK(v == p + 6 && w == p + 7 && x == p + 8 && y == 0.25f);
	return a + p;
}

TRACED double variadic(int pairs, ...)
{
	va_list args;
	double sum = 0;
	va_start(args, pairs);
	for (int i = 0; i < pairs; i++) {
		long weight = va_arg(args, long);
		sum += weight * va_arg(args, double);
	}
	va_end(args);
	BARRIER();
	return sum;
}

int main(void)
{
	for (long i = 0; i < 100000; i++) {
		double p = i + 0.5;
		CHECK(crowded(i, i + 1, i + 2, i + 3, i + 4, i + 5, i + 6, i + 7, p, p + 1, p + 2,
		              p + 3, p + 4, p + 5, p + 6, p + 7, p + 8, 0.25f) == i + p);
		CHECK(variadic(1, 2L, -p) == -2 * p);
		CHECK(variadic(9, 1L, p, 2L, p, 3L, p, 4L, p, 5L, p, 6L, p, 7L, p, 8L, p, 9L, p) ==
		      45 * p);
	}
	puts("all arguments arrived");
}

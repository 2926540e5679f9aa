// Carries errno, the rounding mode and the floating-point status flags into and out of traced
// calls. Exposes hooks that make failing system calls or do floating-point arithmetic of their own.
//
// flags: -frounding-math -lm
// calls: swap_errno=200000 third=200000 exact=200000
#include "hazard.h"
#include <errno.h>
#include <fenv.h>

static volatile double one = 1, three = 3, result;

TRACED int swap_errno(int next)
{
	int previous = errno;
	errno = next;
	BARRIER();
	return previous;
}

TRACED void third(void)
{
	result = one / three;
}
TRACED void exact(void)
{
	result = one + three;
}

int main(void)
{
	CHECK(errno == 0);
	for (int i = 0; i < 200000; i++) {
		int mode = i % 2 ? FE_UPWARD : FE_DOWNWARD;
		errno = i % 100;
		CHECK(swap_errno(i % 7) == i % 100 && errno == i % 7);

		CHECK(fesetround(mode) == 0 && feclearexcept(FE_ALL_EXCEPT) == 0);
		exact();
		CHECK(fetestexcept(FE_ALL_EXCEPT) == 0);
		third();
		CHECK(fetestexcept(FE_ALL_EXCEPT) == FE_INEXACT && fegetround() == mode);
		CHECK(result == (i % 2 ? 0x1.5555555555556p-2 : 0x1.5555555555555p-2));
	}
	puts("errno and floating-point state kept");
}

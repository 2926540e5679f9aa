// gcc sees which registers a small callee leaves alone and keeps live values in caller-saved ones
// across the call. Hooks that preserve only what the ABI demands corrupt them.
//
// flags: -fipa-ra
// compilers: gcc
// calls: scramble=200000 juggle=1
#include "hazard.h"

/* Not TRACED: noipa would turn off the very optimisation under test. */
__attribute__((noinline, noclone)) static long scramble(long x)
{
	BARRIER();
	return x * 1000003 + 77777;
}

#define INTEGERS(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9) DO(10)
#define DOUBLES(DO) INTEGERS(DO) DO(11) DO(12) DO(13) DO(14)

#define NEW_INTEGER(k) long n##k = k;
#define NEW_DOUBLE(k) double d##k = k;
#define STEP_INTEGER(k)                                                                            \
	n##k += k + 1;                                                                             \
	__asm__ volatile("" : "+r"(n##k));
#define STEP_DOUBLE(k)                                                                             \
	d##k += k + 0.5;                                                                           \
	__asm__ volatile("" : "+x"(d##k));
#define CHECK_INTEGER(k) wrong += n##k != k + ROUNDS * (k + 1L);
#define CHECK_DOUBLE(k) wrong += d##k != k + ROUNDS * (k + 0.5);

enum {
	ROUNDS = 200000
};

TRACED int juggle(void)
{
	int wrong = 0;
	INTEGERS(NEW_INTEGER)
	DOUBLES(NEW_DOUBLE)
	for (long i = 0; i < ROUNDS; i++) {
		if (scramble(i) != i * 1000003 + 77777)
			return -1;
		INTEGERS(STEP_INTEGER)
		DOUBLES(STEP_DOUBLE)
	}
	INTEGERS(CHECK_INTEGER)
	DOUBLES(CHECK_DOUBLE)
	return wrong;
}

int main(void)
{
	CHECK(juggle() == 0);
	puts("26 values survived");
}

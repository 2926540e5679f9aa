// Works on request, so that a test can act at a known point. It prints "pid PID"; then for each
// number on its input it calls step() that often and prints "total" and the sum so far.
#include "hazard.h"

/* Irregular work from several call sites, so that a trace of it does not compress to nothing. */
TRACED unsigned step(unsigned state)
{
	OPAQUE(state);
	return state * 1664525 + 1013904223;
}

TRACED void serve(long steps)
{
	static unsigned state;

	while (steps--) {
		if (state >> 31)
			state = step(state) + 1;
		else
			state = step(state + 2);
		BARRIER();
	}
}

int main(void)
{
	char line[32];
	long total = 0;

	setlinebuf(stdout);
	printf("pid %d\n", getpid());
	while (fgets(line, sizeof(line), stdin)) {
		serve(atol(line));
		printf("total %ld\n", total += atol(line));
	}
}

// Leaves traced frames by __builtin_longjmp, which is inline code that no hook in libc sees.
// Exposes a tracer that learns of abandoned calls only from the library.
//
// calls: attempt=20000 dive=60000 bail=20000
#include "hazard.h"

static void *target[5];

TRACED void bail(void)
{
	BARRIER();
	__builtin_longjmp(target, 1);
}

TRACED void dive(int depth)
{
	if (depth > 1)
		dive(depth - 1);
	else if (depth == 1)
		bail();
	BARRIER();
}

TRACED int attempt(void)
{
	if (__builtin_setjmp(target))
		return 1;
	dive(3);
	return 0;
}

int main(void)
{
	for (int i = 0; i < 20000; i++)
		CHECK(attempt());
	puts("20000 jumps");
}

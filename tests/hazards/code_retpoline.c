// Every indirect call and every return goes through a thunk that overwrites or drops a return
// address. Exposes a tracer that takes those thunks for functions that return.
//
// flags: -mindirect-branch=thunk -mfunction-return=thunk -fcf-protection=none
// compilers: gcc
// calls: twice=2000 call_through=1000 jump_through=1000
#include "hazard.h"

TRACED long twice(long x)
{
	OPAQUE(x);
	return 2 * x;
}

TRACED long call_through(long (*function)(long), long x)
{
	return function(x) + 1;
}

TRACED long jump_through(long (*function)(long), long x)
{
	OPAQUE(x);
	return function(x);
}

int main(void)
{
	for (long i = 0; i < 1000; i++)
		CHECK(call_through(twice, i) == 2 * i + 1 && jump_through(twice, i) == 2 * i);
	puts("retpolines intact");
}

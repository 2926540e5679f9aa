// Dies of SIGSEGV in main > doomed > faults, after one call that returned.
#include "hazard.h"

TRACED void survives(void)
{
	BARRIER();
}

TRACED void faults(int *nowhere)
{
	OPAQUE(nowhere);
	*nowhere = 1;
}

TRACED void doomed(void)
{
	faults(NULL);
	BARRIER();
}

int main(void)
{
	survives();
	doomed();
}

// Makes a known number of calls, then recurses until a 1 MiB stack runs out. Exposes a tracer that
// needs stack to save its trace, or is left with a half-written event by the fault.
//
// calls: leaf=7777 overflow=1
// exit: 139
#include "hazard.h"
#include <stdio.h>
#include <sys/resource.h>

static volatile int leaves, bottomless = 1;

TRACED void leaf(void)
{
	leaves++;
}

TRACED int dive(int depth)
{
	volatile int frame[32];
	frame[depth % 32] = depth;
	int below = bottomless ? dive(depth + 1) : 0;
	return below + frame[depth % 32];
}

TRACED void overflow(void)
{
	leaves = dive(0);
}

int main(void)
{
	struct rlimit stack = { 1 << 20, 1 << 20 };
	CHECK(setrlimit(RLIMIT_STACK, &stack) == 0);
	for (int i = 0; i < 7777; i++)
		leaf();
	CHECK(leaves == 7777);
	puts("diving");
	fflush(stdout);
	overflow();
	return 1;
}

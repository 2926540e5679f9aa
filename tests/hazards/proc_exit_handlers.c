// Calls traced functions from constructors, exit handlers and destructors, and exits 50 frames
// deep. Exposes a tracer that starts late, stops early or drops calls that never return.
//
// calls: note=5 descend=50
// exit: 7
#include "hazard.h"
#include <stdio.h>
#include <stdlib.h>

static volatile int stage, returns;

TRACED void note(int expected, const char *name)
{
	CHECK(stage == expected);
	stage++;
	puts(name);
}

__attribute__((constructor(200))) static void first(void)
{
	note(0, "early constructor");
}
__attribute__((constructor)) static void second(void)
{
	note(1, "constructor");
}
static void third(void)
{
	note(2, "exit handler");
}
__attribute__((destructor)) static void fourth(void)
{
	note(3, "destructor");
}
__attribute__((destructor(200))) static void fifth(void)
{
	note(4, "late destructor");
}

TRACED void descend(int depth)
{
	if (depth > 1)
		descend(depth - 1);
	else if (stage == 2)
		exit(7);
	returns++;
}

int main(void)
{
	CHECK(atexit(third) == 0);
	descend(50);
	return 1;
}

// Takes a backtrace from 6000 timer signals that land all over a loop of traced calls, as a
// profiler does. Exposes any added or moved instruction from which the real callers are not found.
//
// calls: on_tick=6000 anchor=1
#include "storm.h"
#include <execinfo.h>
#include <string.h>

/* Each is the return address of a call in progress, or NULL. */
static void *volatile into_main, *volatile into_anchor;
static volatile int in_leaf;

TRACED void on_tick(int sig)
{
	void *frames[32];
	int count = backtrace(frames, 32), found_anchor = 0, found_main = 0;

	for (int i = 0; i < count; i++) {
		found_anchor |= frames[i] == into_anchor;
		found_main |= frames[i] == into_main;
	}
	CHECK(sig == SIGALRM && found_main && (found_anchor || !in_leaf));
	storm_continue();
}

TRACED long leaf(long x)
{
	in_leaf = 1;
	OPAQUE(x);
	in_leaf = 0;
	return x + 1;
}

TRACED long jumps_to_leaf(long x)
{
	OPAQUE(x);
	return leaf(x);
}

TRACED long saves_registers(long a, long b, long c, const char *text)
{
	a += leaf(b);
	b += jumps_to_leaf(c);
	return a * b + c + (long)strlen(text);
}

/* Notes the return address that a backtrace from below must hold. */
TRACED long middle(long x)
{
	into_anchor = __builtin_return_address(0);
	x = saves_registers(x, x >> 1, x >> 2, "storm");
	BARRIER();
	return x & 0xffff;
}

TRACED void anchor(void)
{
	long x = 1;

	into_main = __builtin_return_address(0);
	storm_start(on_tick, 6000);
	while (storm_signals_left)
		x = middle(x);
}

int main(void)
{
	void *frame;

	backtrace(&frame, 1); /* Loads the unwinder, which a handler must not do. */
	anchor();
	puts("every backtrace reached main");
}

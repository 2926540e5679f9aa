// Forks from a timer handler, and the child returns into whatever was interrupted. Exposes an event
// that both processes finish writing, or that the child writes into its parent's buffer.
//
// calls: on_tick=100 in_child=10000
#define _GNU_SOURCE
#include "storm.h"

static volatile int is_child;

TRACED long busy(long x)
{
	OPAQUE(x);
	return x + 1;
}

TRACED void in_child(void)
{
	BARRIER();
}

TRACED void on_tick(int sig)
{
	pid_t pid = _Fork();

	CHECK(sig == SIGALRM && pid >= 0);
	if (pid == 0) {
		is_child = 1;
		return;
	}
	REAP(pid);
	storm_continue();
}

int main(void)
{
	storm_start(on_tick, 100);
	for (long i = 0; storm_signals_left && !is_child; i++)
		CHECK(busy(i) == i + 1);
	if (is_child) {
		for (int i = 0; i < 100; i++)
			in_child();
		_exit(0);
	}
	puts("100 children resumed");
}

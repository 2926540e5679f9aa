/* storm.h: a fixed number of timer signals, each at an unforeseeable instruction. */
#pragma once

#include "hazard.h"
#include <signal.h>
#include <sys/time.h>

static volatile int storm_signals_left;

/* Arms one signal. The handler calls this last, so that the interrupted code always gets a turn. */
static inline void storm_continue(void)
{
	struct itimerval once = { .it_value.tv_usec = 20 + storm_signals_left % 37 };

	if (--storm_signals_left > 0)
		CHECK(setitimer(ITIMER_REAL, &once, NULL) == 0);
}

/* The handler will run `signals` times; after that storm_signals_left is 0. */
static inline void storm_start(void (*handler)(int), int signals)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESTART };

	CHECK(sigaction(SIGALRM, &action, NULL) == 0);
	storm_signals_left = signals + 1;
	storm_continue();
}

/* stopwatch.h: known sleeps, and the program's own measure of how long something took. */
#pragma once

#include "hazard.h"
#include <time.h>

#define INLINE static inline __attribute__((always_inline))

INLINE long clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

INLINE long now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

INLINE void nap_ms(long ms)
{
	struct timespec left = { ms / 1000, ms % 1000 * 1000000 };

	while (nanosleep(&left, &left))
		;
}

/* Prints "NAME NANOSECONDS", which the tests take as the most that NAME can have lasted. */
INLINE void print_elapsed(const char *name, long since_ns)
{
	printf("%s %ld\n", name, now_ns() - since_ns);
}

#define TIMED(name, ...)                                                                           \
	do {                                                                                       \
		long since_ = now_ns();                                                            \
		__VA_ARGS__;                                                                       \
		print_elapsed(name, since_);                                                       \
	} while (0)

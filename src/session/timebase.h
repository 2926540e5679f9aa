/* timebase.h: the clock that events are stamped with, in ticks, and its relation to real time. */
#pragma once

#include "protocol/shared.h"

/* The CPU's counter while the kernel trusts it, and otherwise the kernel's own clock. */
enum clock_source system_clock(void);

/* Whether the kernel's clock is one that the vDSO cannot read. */
bool clock_needs_system_call(void);

uint64_t read_ticks(enum clock_source clock);
uint64_t monotonic_ns(void);

/* Where clock_gettime() lies in the vDSO, which all processes share. */
uint64_t vdso_clock_gettime_offset(void);

struct clock_sample {
	uint64_t ticks, ns;
};

/* Follows CLOCK_MONOTONIC as the kernel steers it. Accurate for times near the last update. */
struct timebase {
	enum clock_source clock;
	struct clock_sample now, older, oldest;
	double ns_per_tick;
};

void timebase_init(struct timebase *timebase, enum clock_source clock);
void timebase_update(struct timebase *timebase);

static inline uint64_t timebase_ns(const struct timebase *timebase, uint64_t ticks)
{
	return timebase->now.ns +
	       (int64_t)((int64_t)(ticks - timebase->now.ticks) * timebase->ns_per_tick);
}

static inline uint64_t timebase_span_ns(const struct timebase *timebase, uint64_t ticks)
{
	return ticks * timebase->ns_per_tick;
}

static inline uint64_t timebase_span_ticks(const struct timebase *timebase, uint64_t ns)
{
	double ticks = ns / timebase->ns_per_tick;

	return ticks < 0x1p62 ? (uint64_t)ticks : UINT64_C(1) << 62;
}

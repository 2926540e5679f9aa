/* timekeeper.h: what a thread remembers between probes. Control flow never reads it. */
#pragma once

#include "runtime/clock.h"
#include "runtime/meters/binding.h"
#include "runtime/process.h"
#include "runtime/session.h"

enum {
	FEW_TICKS = 1 << 24,
	/* After this the caches may be cold, and what that costs us must not count as the
	 * program's. */
	LONG_GAP_TICKS = 1 << 12,
};

/* One thread's dealings with one histogram. A time of 0 is none. */
struct mark {
	union {
		const struct call *outermost;
		_Atomic uint64_t start; /* of a span */
	};
	_Atomic uint64_t last_end;
};

struct timekeeper {
	uint32_t generation; /* the process's while it has marks, reads the counter and is not lent
	                      */
	uint32_t cpus;       /* the CPUs whose own rows it may use: all, or none */
	struct mark *marks;  /* by meter.number; NULL if it has none */
	struct call *innermost;
	uint64_t self_ticks; /* of all its calls that have returned */
};

extern THREAD_LOCAL struct timekeeper timekeeper;

struct timekeeper *timekeeper_slowly(struct timekeeper *spare);

/* The caller's, which for a guest (see guests.h) is `spare`. NULL if it must read no clock. */
static inline struct timekeeper *timekeeper_of_caller(struct timekeeper *spare)
{
	uint32_t generation = atomic_load_explicit(&process.generation, memory_order_relaxed);

	return __builtin_expect(timekeeper.generation == generation, 1) ? &timekeeper
	                                                                : timekeeper_slowly(spare);
}

/* Two CPUs' counters may be a few ticks apart. */
static inline uint64_t ticks_between(uint64_t start, uint64_t end)
{
	return end > start ? end - start : 0;
}

static inline uint64_t ticks_to_ns(uint64_t ticks)
{
	uint64_t scale = atomic_load_explicit(&bulletin->terms.ns_per_tick, memory_order_relaxed);

	return ((unsigned __int128)ticks * scale + (UINT64_C(1) << (TICK_SCALE_BITS - 1))) >>
	       TICK_SCALE_BITS;
}

/* The same, for less than FEW_TICKS. */
static inline uint64_t few_ticks_to_ns(uint64_t ticks)
{
	uint64_t scale = atomic_load_explicit(&bulletin->terms.ns_per_tick, memory_order_relaxed);

	return (ticks * scale + (UINT64_C(1) << (TICK_SCALE_BITS - 1))) >> TICK_SCALE_BITS;
}

/* Counts a start and the gap from `last_end`, unless that is 0. Returns the time of the start. */
uint64_t count_start(const struct step *step, uint32_t cpus, uint64_t last_end);

/* The second half of that. */
uint64_t close_gap(const struct step *step, uint32_t cpus, uint64_t last_end);

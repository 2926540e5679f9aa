/* round.h: one pass over all lanes, which moves their events into the trace. */
#pragma once

#include "record/roster.h"

struct rounds {
	struct roster roster;

	/* For the workers, while a round lasts. */
	GThreadPool *workers;
	GPtrArray *jobs;
	_Atomic size_t next_job;
	uint64_t until, cutoff; /* it reads at least to the one, and never past the other */
	GMutex lock;
	GCond done;
	size_t busy_workers;
};

enum round_kind {
	ROUND_QUICK,    /* only the lanes that have filled a chunk */
	ROUND_SWEEP,    /* all lanes, and the dead ones are freed */
	ROUND_SNAPSHOT, /* a sweep that takes all lanes to the same moment: now */
	ROUND_LAST,     /* all that there is, in whatever order */
};

struct round_result {
	size_t new_lanes;
	bool has_held; /* an event waits for the next round */
};

void rounds_init(struct rounds *rounds, struct recording *recording);
void rounds_clear(struct rounds *rounds);

struct round_result rounds_run(struct rounds *rounds, enum round_kind kind);

/* The time up to which this round, or the last one, has all events that belong in the trace. */
static inline uint64_t rounds_reach(const struct rounds *rounds)
{
	return MIN(rounds->until, rounds->roster.deadline);
}

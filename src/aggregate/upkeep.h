/*
 * upkeep.h: the little that the recorder does while probes aggregate. It keeps the length of a tick
 * up to date, and frees the lanes that dead threads used for their requests.
 */
#pragma once

#include "session/memory.h"
#include "session/timebase.h"

struct upkeep {
	struct memory *memory;
	GMutex lock;
	struct timebase timebase;
	GThread *thread;
	atomic_bool must_stop;
};

/* The timebase must have been started. */
void upkeep_start(struct upkeep *upkeep, struct memory *memory);
void upkeep_stop(struct upkeep *upkeep);

/* From any thread, and at least once before the first probe runs. */
void upkeep_measure_tick(struct upkeep *upkeep);

/* census.h: which threads and processes are being recorded. For the draining thread. */
#pragma once

#include "record/stream.h"

struct census {
	struct recording *recording;
	GPtrArray *streams;  /* all that are open, in no order */
	GHashTable *images;  /* by number */
	GHashTable *current; /* the latest image of each process */
	uint64_t adopted_lanes[MAX_LANES / 64];

	GMutex exits_lock;
	GHashTable *exit_times;
};

void census_init(struct census *census, struct recording *recording);
void census_clear(struct census *census);

/* Closes the streams that are left: the calls of live threads end at `time`. */
void census_finish(struct census *census, uint64_t time);

/* Opens a stream for each new lane, and returns how many those are. */
size_t census_adopt(struct census *census);

/* Marks the streams whose threads are dead. All that they wrote can then be read. */
void census_check(struct census *census);

/* Closes the dead streams that have been read to their end. */
void census_bury(struct census *census);

/* Whether any thread still runs. Slow. */
bool census_has_running(const struct census *census);

/* Any thread may tell when a process ended, which is then when its open calls did. */
void census_tell_exit(struct census *census, pid_t pid, uint64_t time);

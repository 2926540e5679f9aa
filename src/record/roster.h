/* roster.h: which threads and processes are being recorded. For the draining thread. */
#pragma once

#include "record/stream.h"

struct roster {
	struct recording *recording;
	GPtrArray *streams;  /* all that are open, in no order */
	GHashTable *images;  /* by number */
	GHashTable *current; /* the latest image of each process */
	uint64_t adopted_lanes[MAX_LANES / 64];
	/* Events and exits after this are left out: set from --duration by the first event. */
	uint64_t deadline;

	GMutex exits_lock;
	GHashTable *exits; /* by pid */
};

void roster_init(struct roster *roster, struct recording *recording);
void roster_clear(struct roster *roster);

/* Closes the streams that are left: the calls of live threads end at `time`. */
void roster_finish(struct roster *roster, uint64_t time);

/* Opens a stream for each new lane, and returns how many those are. */
size_t roster_adopt(struct roster *roster);

/* Marks the streams whose threads are dead. All that they wrote can then be read. */
void roster_check(struct roster *roster);

/* Closes the dead streams that have been read to their end. All lanes that were there at
 * the time `adopted` must have streams. */
void roster_bury(struct roster *roster, uint64_t adopted);

/* Whether any thread still runs. Slow. */
bool roster_has_running(const struct roster *roster);

/* Any thread may tell that a process has just ended, and its open calls with it. */
void roster_tell_exit(struct roster *roster, pid_t pid, int status);

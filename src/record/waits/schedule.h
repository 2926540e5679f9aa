/* schedule.h: when one thread ran and when it waited, as far as that is not yet written. */
#pragma once

#include <glib.h>

#include "trace/format.h"

/* It lasts until the next one starts. */
struct phase {
	uint64_t start; /* in ticks */
	enum run_state state;
};

struct schedule {
	GArray *phases;
	size_t current;
};

/* It starts with an endless phase of STATE_UNKNOWN. */
void schedule_init(struct schedule *schedule);
void schedule_clear(struct schedule *schedule);

/* These two return how many older phases they made unknown, to stay within bounds. */
size_t schedule_add(struct schedule *schedule, struct phase phase);
/* Adds all that was added to `news`, but for the first `skipped`. */
size_t schedule_copy(struct schedule *schedule, const struct schedule *news, size_t skipped);

/* These two are for one that is only added to. */
size_t schedule_added(const struct schedule *news);
void schedule_reset(struct schedule *news);

/* The thread counts as running between these times. */
void schedule_excuse(struct schedule *schedule, uint64_t start, uint64_t end);

/* How much of the time from `start` to `end` it ran. */
uint64_t schedule_running(const struct schedule *schedule, uint64_t start, uint64_t end);

/* The state from `time` on, and when it ends. Earlier times cannot be asked for afterwards. */
enum run_state schedule_at(struct schedule *schedule, uint64_t time, uint64_t *end);

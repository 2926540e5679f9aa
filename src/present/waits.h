/* waits.h: shows how long calls were blocked or preempted. Where a call has a NULL, it ran. */
#pragma once

#include "present/table.h"
#include "trace/visitor.h"

/* Three columns, which are left out for a trace that holds no waits. */
#define WAIT_HEADINGS(trace)                                                                       \
	wait_heading(trace, "blocked_ns", "Blocked"),                                              \
		wait_heading(trace, "preempted_ns", "Preempted"),                                  \
		wait_heading(trace, "unwatched_ns", NULL)

static inline struct heading wait_heading(const struct trace *trace, const char *key,
                                          const char *title)
{
	return trace->has_waits ? (struct heading){ key, title } : (struct heading){ 0 };
}

static inline uint64_t waited_ns(const struct waited *waited, enum run_state state)
{
	if (!waited)
		return 0;
	return state == STATE_BLOCKED     ? waited->blocked_ns
	       : state == STATE_PREEMPTED ? waited->preempted_ns
	                                  : waited->unwatched_ns;
}

/* It is marked as a lower bound if a hundredth of the calls' `total_ns` went unwatched. */
static inline struct cell wait_cell(const struct waited *waited, enum run_state state,
                                    uint64_t total_ns)
{
	return (struct cell){ .kind = CELL_TIME,
		              .is_least = waited_ns(waited, STATE_UNKNOWN) > total_ns / 100,
		              .number = waited_ns(waited, state) };
}

#define WAIT_CELLS(waited, total_ns)                                                               \
	wait_cell(waited, STATE_BLOCKED, total_ns), wait_cell(waited, STATE_PREEMPTED, total_ns),  \
		TIME_CELL(waited_ns(waited, STATE_UNKNOWN))

/* For people: "blocked 5.00 ms, preempted 1.20 ms", after `remark` if that is not NULL. */
const char *spell_waits(GString *text, const char *remark, const struct waited *waited);

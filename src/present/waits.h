/* waits.h: shows how long calls were blocked or preempted. Where a call has a NULL, it ran. */
#pragma once

#include "present/table.h"
#include "trace/visitor.h"

/* Two columns, which are left out for a trace that holds no waits. */
#define WAIT_HEADINGS(trace)                                                                       \
	wait_heading(trace, "blocked_ns", "Blocked"),                                              \
		wait_heading(trace, "preempted_ns", "Preempted")

static inline struct heading wait_heading(const struct trace *trace, const char *key,
                                          const char *title)
{
	return trace->has_waits ? (struct heading){ key, title } : (struct heading){ 0 };
}

static inline struct cell wait_cell(const struct waited *waited, enum run_state state)
{
	if (!waited)
		return TIME_CELL(0);
	if (waited->is_unknown)
		return NULL_CELL;
	return TIME_CELL(state == STATE_BLOCKED ? waited->blocked_ns : waited->preempted_ns);
}

#define WAIT_CELLS(waited) wait_cell(waited, STATE_BLOCKED), wait_cell(waited, STATE_PREEMPTED)

/* For people: "blocked 5.00 ms, preempted 1.20 ms", after `remark` if that is not NULL. */
const char *spell_waits(GString *text, const char *remark, const struct waited *waited);

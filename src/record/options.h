/* options.h: what the user asked of a recording. */
#pragma once

#include <sys/types.h>

#include "plan/planner.h"
#include "session/destination.h"
#include "trace/format.h"

enum overflow {
	OVERFLOW_WAIT,
	OVERFLOW_DROP,
	OVERFLOW_UNSAID,
};

/* For the numbers, 0 means no limit or the default. */
struct record_options {
	char **command;
	pid_t pid; /* of the process to attach to, which `command` then only describes */
	const char *output;
	struct selection selection;
	enum trace_clock clock;
	enum overflow overflow;
	uint64_t depth, min_time_ns, duration_ns;
	uint64_t buffer_size, max_size;
	uint64_t flight_size, snapshots;
	bool records_waits; /* from the start; otherwise they begin once that costs nothing */
	bool skips_waits;   /* unless `records_waits` */
	bool report_follows;
};

/* Whether some calls that are probed may be kept out of the trace. */
static inline bool record_filters(const struct record_options *options)
{
	return options->depth || options->min_time_ns || options->selection.wanted;
}

/* Whether it has only the kernel to trace, for all tasks. */
static inline bool record_is_system_wide(const struct record_options *options)
{
	return options->selection.kernel && !options->pid && !*options->command;
}

/* What to open for the session. Snapshots that go to regular files make their own. */
static inline const char *record_stream_path(const struct record_options *options)
{
	return options->flight_size && destination_is_regular(options->output) ? "/dev/null"
	                                                                       : options->output;
}

/* The kernel's allocations could not be told from mistakes afterwards. */
static inline bool record_can_pause(const struct record_options *options)
{
	return !(options->selection.kernel && options->selection.heap);
}

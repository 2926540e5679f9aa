/* event_tally.h: counts tracepoints, markers and the like by name, and times the spans. */
#pragma once

#include "trace/cursor.h"

struct event_count {
	const char *name, *kind;
	uint64_t count; /* a span counts when it begins */

	/* Of the spans whose beginning and end were both seen. */
	uint64_t timed, total_ns, min_ns, max_ns;

	bool has_values; /* a counter */
	int64_t least, most, last;
	uint64_t last_ns;
};

struct event_tally;

/* Listens in on the cursor's walk, whichever view that is for. */
struct event_tally *event_tally_new(const struct trace *trace, struct cursor *cursor);
void event_tally_free(struct event_tally *tally);
DEFINE_AUTO(event_tally)

/* After the walk: the struct event_count of each that was seen, the commonest first. */
GPtrArray *event_tally_rows(const struct event_tally *tally);

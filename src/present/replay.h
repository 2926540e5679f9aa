/* replay.h: prints a trace's calls in order. Each stops early if the output is lost. */
#pragma once

#include "present/table.h"
#include "trace/cursor.h"

struct replay {
	struct trace *trace;
	struct cursor *cursor;
	struct output *out;
	uint64_t min_ns;   /* shorter calls are left out */
	uint64_t until_ns; /* where the cursor ends */
	bool shows_times;
	bool shows_returns; /* a line a return, in place of the graph */
};

/* For people. The cursor's order is best ORDER_BY_TIME_LEAVES_WHOLE. */
bool print_call_graph(const struct replay *replay, GError **error);

/* A row an event. */
bool print_event_rows(const struct replay *replay, struct document *document, GError **error);

/* census.h: reads all of a trace, to count its calls and to find any damage. */
#pragma once

#include "trace/trace.h"

struct census {
	uint64_t calls, lost_events;
	uint32_t functions_called;
	uint64_t calls_by_thread[];
};

/* What is wrong goes into the trace's problems. Free the result with g_free(). */
struct census *take_census(struct trace *trace, void (*on_progress)(double share), GError **error);

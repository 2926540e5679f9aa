/* ftrace_text.h: events as the kernel's `function` and `function_graph` tracers print them. */
#pragma once

#include "trace/trace.h"

void append_ftrace_headings(GString *text, bool is_graph);

/* A call that began before the trace's first block shows only its end, and the other way round. */
bool append_ftrace_events(GString *text, struct trace *trace, bool is_graph, GError **error);

/* program.h: tells the program that was started from its libraries and descendants. */
#pragma once

#include "trace/trace.h"

static inline bool trace_module_is_program(const struct trace *trace, uint32_t id)
{
	return trace->processes->len > 0 &&
	       g_str_equal(trace_module(trace, id)->path, trace_process(trace, 0)->path);
}

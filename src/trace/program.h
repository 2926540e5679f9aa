/* program.h: where code belongs: in which module, and whether that is the program itself. */
#pragma once

#include "trace/trace.h"

#define NO_MODULE UINT32_MAX

static inline bool trace_module_is_program(const struct trace *trace, uint32_t id)
{
	return trace->processes->len > 0 &&
	       g_str_equal(trace_module(trace, id)->path, trace_process(trace, 0)->path);
}

/* A frame as a function with a symbol, a file and a module, which may be NO_MODULE. */
static inline struct trace_function trace_frame_function(const struct trace *trace,
                                                         const struct trace_frame *frame)
{
	const struct trace_function *host =
		frame->function == NO_FUNCTION ? NULL : trace_function(trace, frame->function);

	return (struct trace_function){
		.symbol = host && !frame->is_inlined ? host->symbol : frame->symbol ?: frame->name,
		.file = frame->file,
		.module = host ? host->module : NO_MODULE,
	};
}

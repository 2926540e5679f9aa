/* index.h: walks the chain of block headers, once, when a trace is opened. Private to trace.c. */
#pragma once

#include "trace/trace.h"

/* Reads every record and notes where the events are. Fails only past a limit. */
bool index_trace(struct trace *trace, GError **error);

/* field_runs.h: the short cut for tracepoints and markers in a row that need no thought. */
#pragma once

#include "record/calls/scribe.h"

/* Call it just after one such event. Returns how many of the `count` places it has taken. */
size_t take_field_run(struct scribe *scribe, const struct event *events, size_t count,
                      uint64_t deadline);

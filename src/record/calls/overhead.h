/* overhead.h: writes the time between two events that the program did not get: waits, and ours. */
#pragma once

#include "record/calls/scribe.h"

/* For an event at `time`, by which the tracer had cost the thread `total`. */
void overhead_write(struct scribe *scribe, struct overhead total, uint64_t time);

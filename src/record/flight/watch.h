/* watch.h: times the calls that --trigger or a histogram names, for the scribe. */
#pragma once

#include "record/calls/scribe.h"

/* For a frame that has just come onto the stack, or back onto it. */
void watch_begin(const struct scribe *scribe, struct frame *frame);

/* What a report would show for the innermost frame, if it ended at `time`. */
uint64_t watch_duration_ns(const struct scribe *scribe, uint64_t time);

/* For the innermost frame, which is in the trace, before its end is written. */
void watch_end(const struct scribe *scribe, const struct site *site, enum op how, uint64_t time);

/* After each block. Any such call that is open may prove slow, so its events are to be spared. */
void watch_block(const struct scribe *scribe);

/* taps.h: the runtime's end of tracepoints, markers and USDT probes. */
#pragma once

#include "protocol/tracepoint.h"

/* Every firing that is recorded passes here. `values` is as for a struct pwire_event. */
void taps_record(uint32_t id, const uint8_t *types, size_t count, const uint64_t *values);

/* What the value of a field points to, if its type has data. */
struct pwire_bytes taps_data_of(unsigned type, uint64_t value);

/* Asks the recorder about each, and sets or clears its `record`. */
void taps_subscribe(struct tap *const *taps, size_t count);

/* source.h: takes the runtime's heap events into the trace. */
#pragma once

#include "record/source.h"

extern const struct event_source heap_source;

/* How many blocks the trace has so far, mappings and pools aside. */
uint64_t heap_source_allocations(const struct recording *recording);

/* source.h: takes the runtime's heap events into the trace. */
#pragma once

#include "record/heap/places.h"
#include "record/source.h"
#include "trace/heap/codec.h"

extern const struct event_source heap_source;

struct heap_thread;

/* The short cut for a run of ordinary blocks, as in field_runs.h. `thread` is the source's own. */
size_t take_heap_run(struct scribe *scribe, struct heap_thread *thread, const struct event *events,
                     size_t count, uint64_t deadline);

/* How many blocks the trace has so far, mappings, pools and pages aside. */
uint64_t heap_source_allocations(const struct recording *recording);

/* For the kernel's events, which go into the same tables and columns. */
struct places *heap_source_places(const struct recording *recording);
void heap_source_write(struct scribe *scribe, const struct heap_event *event, uint64_t time);

/* Before the first allocation comes, which need not be at the start. */
void heap_source_take_allocations(struct recording *recording);

/* heap_events.h: allocations and the size of the heap as typed events. Private to timeline.c. */
#pragma once

#include "export/timeline.h"
#include "trace/heap/codec.h"

/* Fires the counter "heap size", on a thread of its own whose id is past the trace's. */
bool fire_heap_size(struct timeline *timeline, GError **error);

/* For a visitor. The event is called what the program called. */
void fire_heap_event(void *format, const struct trace_thread *thread, struct call *top,
                     uint64_t time_ns, const struct heap_event *event);

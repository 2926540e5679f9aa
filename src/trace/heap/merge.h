/*
 * merge.h: a trace's heap events alone, in the exact order in which they happened.
 *
 * The cursor orders threads by nanoseconds, which each block derives for itself and which can
 * disagree by more than it takes to hand a block to another thread. This orders them by the clock's
 * own readings. Damage is added to the trace's problems, and the rest of that block is left out.
 */
#pragma once

#include "trace/heap/codec.h"
#include "trace/trace.h"

/* An op that follows all the events of a thread, if it has any blocks. Only `thread` is set. */
enum {
	HEAP_THREAD_DONE = HEAP_OPS
};

struct heap_item {
	struct heap_event event;
	uint64_t time_ns; /* never less than the one before */
	uint32_t thread;
};

struct heap_merge;

struct heap_merge *heap_merge_new(struct trace *trace, void (*on_progress)(double share));
void heap_merge_free(struct heap_merge *merge);
DEFINE_AUTO(heap_merge)

/* Returns how many it stored: 0 at the end, or past the limit on memory, which sets `error`. */
size_t heap_merge_read(struct heap_merge *merge, struct heap_item *items, size_t room,
                       GError **error);

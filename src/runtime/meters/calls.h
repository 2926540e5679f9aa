/*
 * calls.h: times calls from entry to return.
 *
 * A signal handler that runs in the middle of this has its own records in the shadow. It shares the
 * thread's marks, but leaves one alone while that names an open call: hence the order of the
 * stores.
 */
#pragma once

#include "runtime/meters/shadow.h"
#include "runtime/meters/timekeeper.h"

/* Each takes the word of an event, and the owner of its call. */
void calls_enter(uint64_t word, uint64_t owner);
void calls_leave(uint64_t word, uint64_t owner);
void calls_leave_at(struct timekeeper *thread, uint64_t word, uint64_t owner, uint64_t now);

/* Returns the end of the outermost call before, or 0. */
static inline uint64_t mark_outermost(struct mark *mark, const struct call *call)
{
	mark->outermost = call;
	atomic_signal_fence(memory_order_seq_cst);

	uint64_t last_end = atomic_load_explicit(&mark->last_end, memory_order_relaxed);
	atomic_store_explicit(&mark->last_end, 0, memory_order_relaxed);
	return last_end;
}

static inline void mark_end(struct mark *mark, uint64_t time)
{
	atomic_store_explicit(&mark->last_end, time, memory_order_relaxed);
	atomic_signal_fence(memory_order_seq_cst);
	mark->outermost = NULL;
}

/*
 * timeline.h: what a streaming format is told. Calls come as they do from the cursor, and all else
 * as typed events, so a new kind needs no change to any format. Each thread's come in order.
 */
#pragma once

#include "export/export.h"

enum {
	HEAP_SIZE_STEPS = 10000 /* each has up to two values */
};

/* The first member of a format's state, which is what each function is given. */
struct timeline {
	struct export *job;
	typeof(((struct visitor *)0)->enter) enter; /* may be NULL */
	typeof(((struct visitor *)0)->leave) leave;
	firing_listener *fire;  /* tell types apart by their address, not by their id */
	bool shows_allocations; /* each as an event; or else the size of the heap, as a counter */

	struct cursor *cursor; /* during the walk */
};

/* Threads' ids are less: the size of the heap has a thread of its own, after the trace's. */
static inline size_t timeline_threads(const struct trace *trace)
{
	return trace->threads->len + 1;
}

bool timeline_walk(struct timeline *timeline, GError **error);

/* Does all the writing that is due, and stops the walk if it fails. */
void timeline_flush(struct timeline *timeline);

/* Ends a record that was begun with text_reserve(). */
static inline void timeline_commit(struct timeline *timeline, void *end)
{
	text_commit(timeline->job->out->text, end);
	if (G_UNLIKELY(timeline->job->out->text->len >= 256 << 10))
		timeline_flush(timeline);
}

/* Whether a format that shows calls as slices should say how this one began or ended; or NULL. */
const char *odd_origin(const struct call *call);
const char *odd_fate(enum call_fate fate);

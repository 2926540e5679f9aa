/*
 * source.h: the kernel as a source of events. Its times are CLOCK_MONOTONIC, and so must be the
 * recording's ticks.
 */
#pragma once

#include "kernel/hooks.h"
#include "kernel/rings.h"
#include "record/kernel/writing.h"

struct kernel_source {
	struct recording *recording;
	struct kernel_object *object;
	struct kernel_rings *rings;
	struct kernel_hooks *hooks;
	struct kernel_symbols *symbols; /* NULL if only tracepoints are selected */
	GArray *functions;              /* by cookie */
	GPtrArray *tracepoints;         /* by the id of their type of event, with gaps */
	struct kernel_heap *heap;       /* NULL without --heap */
	struct kernel_threads threads;
	uint64_t start; /* when it was switched on */
};

/* It is on when this returns, unless paused. For the planning thread. */
struct kernel_source *kernel_source_open(struct recording *recording, GError **error);

/* After the planner is freed, which points into its symbols. */
void kernel_source_free(struct kernel_source *source);

/*
 * For the draining thread, from here on. Sorts what has happened into the threads' steps. If a task
 * is held up in a probe, it lowers `*until` and returns false. The last round switches the probes
 * off.
 */
bool kernel_source_read(struct kernel_source *source, uint64_t *until, bool is_last);

/* The kernel wakes nobody, so this is how long it may be left alone. */
uint64_t kernel_source_patience(const struct kernel_source *source);

/* After the streams are closed: ends the open calls at `time`, and tells of what was lost. */
void kernel_source_finish(struct kernel_source *source, uint64_t time);

/* This can take a while, so it is best done once the trace is whole. */
void kernel_source_detach(struct kernel_source *source);

/* threads.h: sorts the kernel's records by thread. For the draining thread. */
#pragma once

#include "record/kernel/thread.h"

struct kernel_threads {
	struct kernel_source *source;
	GPtrArray *all;          /* in order of birth */
	GHashTable *by_key;      /* those that take records now */
	GHashTable *by_tid;      /* by their own, to a GSList, the youngest first */
	GHashTable *processes;   /* a set */
	GPtrArray *unwritten;    /* those that have steps, and are not yet in the trace */
	uint64_t time;           /* of the last look at the windows */
	struct on_window window; /* the one that holds that, or else the next */
	struct kernel_thread *last;
	uint32_t last_key;
	uint64_t missed_returns, placed_losses;
};

void kernel_threads_init(struct kernel_threads *threads, struct kernel_source *source);
void kernel_threads_clear(struct kernel_threads *threads);

/* Learns of any switch. If tracing has gone off before `time`, all open calls end there. */
void kernel_threads_advance(struct kernel_threads *threads, uint64_t time);

/* A kernel_record_taker, whose data are the threads. */
void kernel_threads_take(const struct kernel_record *record, unsigned cpu, void *data);

/* The one that knew itself by `identity` at `time`; or NULL. */
struct kernel_thread *kernel_threads_find(const struct kernel_threads *threads,
                                          struct thread_identity identity, uint64_t time);

/* Frees one that has ended. The caller takes it out of `all`. */
void kernel_threads_forget(struct kernel_threads *threads, struct kernel_thread *thread);

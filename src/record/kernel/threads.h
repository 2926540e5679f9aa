/*
 * threads.h: sorts the kernel's records by thread, and puts those threads into the trace: each
 * with its stream if it has one, and otherwise alone. For the draining thread.
 */
#pragma once

#include "record/kernel/thread.h"

struct stream;

struct kernel_threads {
	struct kernel_source *source;
	GPtrArray *all;        /* in order of birth */
	GHashTable *by_key;    /* those that take records now */
	GHashTable *by_tid;    /* to a GSList, the youngest first */
	GHashTable *processes; /* a set */
	GPtrArray *unwritten;  /* those that have steps, and are not yet in the trace */
	struct kernel_thread *last;
	uint32_t last_key;
	uint64_t missed_returns, placed_losses;
};

void kernel_threads_init(struct kernel_threads *threads, struct kernel_source *source);
void kernel_threads_clear(struct kernel_threads *threads);

/* A kernel_record_taker. */
void kernel_threads_take(const struct kernel_record *record, unsigned cpu, void *threads);

/*
 * For a stream whose first event has this `time`. If its thread is known, this sets stream->kernel,
 * and sets up the stream's pairing to go on with what the thread has written so far.
 */
bool kernel_threads_join(struct kernel_threads *threads, struct stream *stream, uint64_t time);

/* For a stream that is about to close. */
void kernel_threads_part(struct stream *stream);

/* Whether a thread's steps should not wait for the next sweep. */
static inline bool kernel_thread_is_full(const struct kernel_thread *thread)
{
	return thread && kernel_thread_backlog(thread) >= 256 << 10;
}

/* Writes the steps of the threads that have no stream, and forgets those that have ended. */
void kernel_threads_write(struct kernel_threads *threads, uint64_t until, bool sweeps);

void kernel_threads_finish(struct kernel_threads *threads, uint64_t time);

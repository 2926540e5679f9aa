/*
 * writing.h: puts the kernel's threads into the trace: each with its stream if it has one, and
 * otherwise alone. For the draining thread.
 */
#pragma once

#include "record/kernel/threads.h"
#include "record/stream.h"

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

/* writer.h: keeps room for each thread's events. hot.h declares the calls that write them. */
#pragma once

#include "runtime/process.h"

static inline void writer_notice(enum notice notice, uint64_t value)
{
	writer_emit(event_word(EVENT_NOTICE, notice, value));
}

/* Tells the recorder that the time since `start`, a clock_now(), was ours. */
void writer_pause_since(uint64_t start);

/* A copy of the caller's writer, with a lane that is open. False if it cannot have one. */
bool writer_open(struct writer *copy);

/*
 * Between these, a child may run on this thread's storage, as after vfork. Every event then takes
 * the slow path, which asks the kernel who is calling.
 */
void writer_lend(void);
void writer_reclaim(void);

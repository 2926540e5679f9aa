/* writer.h: keeps room for each thread's events. hot.h declares the calls that write them. */
#pragma once

#include "runtime/process.h"

static inline void writer_notice(enum notice notice, uint64_t value)
{
	writer_emit(event_word(EVENT_NOTICE, notice, value));
}

/*
 * Writes a data_word() and its payload, all payload_size() bytes of which must be readable. False
 * if it was dropped. Should the thread have to find room first, the event gets a later time.
 */
bool writer_emit_data(uint64_t time, uint64_t word, const void *payload);

/* Tells the recorder that the time since `start`, a clock_now(), was ours. */
void writer_pause_since(uint64_t start);

/* Tells the recorder the name that the kernel has just accepted for this thread. */
void writer_rename(const char *name);

/* A copy of the caller's writer, with a lane that is open. False if it cannot have one. */
bool writer_open(struct writer *copy);

/* After writer_open(): this thread's events go to `scratch` or nowhere, until it is given NULL. */
void writer_divert(struct chunk *scratch);

/*
 * Between these, a child may run on this thread's storage, as after vfork. Every event then takes
 * the slow path, which asks the kernel who is calling.
 */
void writer_lend(void);
void writer_reclaim(void);

/* How the caller stands to the thread storage that it runs on. */
enum tenure {
	TENURE_ALONE,
	TENURE_HOST,
	TENURE_GUEST,
};

enum tenure writer_tenure(void);

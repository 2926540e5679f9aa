/* source.h: the kinds of event beside calls. Each has a handler for its type of EVENT_DATA. */
#pragma once

#include "record/calls/scribe.h"

/* Any of the functions but `take` may be NULL. */
struct event_source {
	/* Makes its state, which is kept in recording.sources. */
	void *(*open)(struct recording *recording);

	/*
	 * Threads call this side by side, each for its own scribe, and may keep what they like in
	 * `*own`. The payload lies in shared memory. Returns false for nonsense.
	 */
	bool (*take)(void *state, void **own, struct scribe *scribe, struct event event,
	             struct bytes payload);
	void (*free_own)(void *own);

	/* Writes what it has put off, on the planning thread: at the end, and for each snapshot. */
	void (*finish)(void *state);
	void (*free)(void *state);
};

void event_sources_open(struct recording *recording);
void event_sources_finish(struct recording *recording);
void event_sources_free(struct recording *recording);

bool event_sources_take(struct scribe *scribe, void *own[DATA_TYPES], struct event event,
                        struct bytes payload);
void event_sources_free_own(void *own[DATA_TYPES]);

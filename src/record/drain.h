/* drain.h: the thread that decides when to run a round, and when the tracing is over. */
#pragma once

#include "record/round.h"

struct drain {
	struct rounds rounds;
	GThread *thread;
	int done; /* an eventfd: readable once the thread has stopped by itself */
	atomic_bool must_stop;
	enum end_reason reason;
	_Atomic uint32_t flushes_asked, flushes_done;
	atomic_bool has_ended;
};

void drain_start(struct drain *drain, struct recording *recording);

/* From one other thread: returns once the events so far are written, or never will be. */
void drain_flush(struct drain *drain);

/* Stops the tracing, takes the last events and ends the open calls. */
void drain_stop(struct drain *drain, enum end_reason reason);
void drain_clear(struct drain *drain);

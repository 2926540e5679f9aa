/*
 * pairing.h: works out from one thread's events which call each return ends, and which calls were
 * unwound, suspended or resumed. It goes by stack positions, so nothing can put it out of step.
 */
#pragma once

#include "record/calls/parking.h"
#include "record/calls/scribe.h"

struct pairing {
	struct scribe scribe;
	struct parking *parking;
	struct stack_bounds own_stack; /* any other is told only by the distance between calls */
	uint64_t time;                 /* of the last event */
	uint64_t on_since;             /* when tracing last came on before that */
	void *own[DATA_TYPES];         /* see source.h */
	bool has_data;                 /* so not all that it has taken are events */
	bool has_said_exit;
};

/* `thread` is its id in the trace, and `time` that of its first event. */
void pairing_init(struct pairing *pairing, struct recording *recording, struct parking *parking,
                  uint32_t thread, uint64_t time);

/*
 * Takes events, which may lie in shared memory, until one is later than `deadline`, is nonsense,
 * or may resume a parked stack; returns how many it took.
 *
 * Another thread may have been the last to run that stack. So the caller must first bring all of
 * the process's threads up to the time of that event, and then hand it to pairing_take_in_order().
 */
size_t pairing_take(struct pairing *pairing, const struct event *events, size_t count,
                    uint64_t deadline);

/* False, with nothing done, for a return whose call is neither on this thread nor parked. */
bool pairing_take_in_order(struct pairing *pairing, struct event event);

/* Parks the call that `exit` ends if this thread still seems to be in it. */
bool pairing_give_up(struct pairing *pairing, struct event exit);

/* Events were dropped, so no later return can be matched with an earlier entry. */
void pairing_lose(struct pairing *pairing, uint64_t count);

void pairing_finish(struct pairing *pairing, uint64_t time);

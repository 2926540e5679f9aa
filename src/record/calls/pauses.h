/*
 * pauses.h: keeps out what a thread did while tracing was off. Its sites go off and on one by one,
 * and a call that was under way still tells of its return, so none of that can be believed.
 */
#pragma once

#include "record/calls/pairing.h"

/* Ends the open calls if tracing has been off since the last event. Returns windows_find(). */
struct on_window pauses_advance(struct pairing *pairing, uint64_t time);

/*
 * Returns how many of the `count` places at `events` it has passed over. If none, pairing may go on
 * up to `*last`, which this lowers to the time when tracing next went off.
 */
size_t pauses_pass(struct pairing *pairing, const struct event *events, size_t count,
                   uint64_t *last);

/* `time`, or when tracing went off after the thread's last event if that is earlier. */
uint64_t pauses_last_seen(const struct pairing *pairing, uint64_t time);

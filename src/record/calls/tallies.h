/*
 * tallies.h: the histograms that `ctl trace` adds to a recording. Its probes only write events, so
 * the recorder fills them from the calls that it has paired.
 */
#pragma once

#include "aggregate/spec_set.h"

struct scribe;
struct tallies;

struct tallies *tallies_new(struct session *session);
void tallies_free(struct tallies *tallies);

struct spec_set *tallies_specs(struct tallies *tallies);

/* Each is for the scribe's innermost frame, which has FRAME_MEASURED. From any thread. */
void tallies_enter(struct scribe *scribe, bool is_resumed);
void tallies_close(struct scribe *scribe, enum op how, uint64_t time);

/* When the thread may have made calls unseen, and has none open. */
void tallies_lose_track(struct scribe *scribe);

/* Leaves a note on each histogram, which the trace then keeps. */
void tallies_note(struct tallies *tallies);

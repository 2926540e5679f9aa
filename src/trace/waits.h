/* waits.h: charges a thread's waits to its open calls. Private to the cursor. */
#pragma once

#include "trace/track.h"

/* Takes the time up to `ns`, which the thread spent in `state`. */
void track_wait(struct track *track, struct walk *walk, enum run_state state, uint64_t ns);

/* The state in which the thread spends the time up to its next event. */
enum run_state track_next_state(const struct track *track);

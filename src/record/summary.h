/* summary.h: ends the trace, and tells the user what it holds and what went wrong. */
#pragma once

#include "record/recording.h"
#include "session/session.h"

/* Writes the closing records. Call from the planning thread, when nothing else writes. */
void summary_write(struct session *session, struct recording *recording, struct patching patching);

/* Returns false if the trace is cut by a failure. */
bool summary_print(struct recording *recording, enum end_reason reason);

void summary_write_patching(const struct recording *recording, const struct timebase *timebase,
                            struct patching patching, struct trace_writer *writer);

/* Leaves a plain word as it is. */
char *quote_for_shell(const char *word);

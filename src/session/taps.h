/* taps.h: tells a process which of its tracepoints and markers to switch on. */
#pragma once

#include "base/bytes.h"
#include "session/session.h"

/* Appends a struct tap_answer for each description. `enums` lasts from one request to the next. */
void answer_taps(struct session *session, GHashTable *enums, struct bytes descriptions,
                 GByteArray *reply);

/* plain.h: the short cut for plain calls and returns, which are most. */
#pragma once

#include "record/calls/pairing.h"

/* Writes some events, none after `deadline`, and stops at the first that needs thought. */
size_t take_plain_events(struct pairing *pairing, const struct event *events, size_t count,
                         uint64_t deadline);

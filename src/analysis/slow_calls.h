/*
 * slow_calls.h: a walk that tells a visitor only of the calls that last, or may last, long enough.
 * It hears of an entry once that is known, so entries are in order only within a thread.
 * The visitor must have `enter`, `leave` and `lose`, and leave the tags alone.
 */
#pragma once

#include "trace/cursor.h"

bool walk_slow_calls(struct cursor *cursor, uint64_t min_ns, const struct visitor *visitor,
                     void *view, GError **error);

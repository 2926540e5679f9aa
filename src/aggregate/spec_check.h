/* spec_check.h: tells beforehand whether a spec can be measured. */
#pragma once

#include "aggregate/spec.h"
#include "events/table.h"

/*
 * `list` is of struct listed_function. Fails if it has functions that the point names, and none can
 * serve. Leaves `*is_missing` set if it has none.
 */
bool spec_check_function(const struct spec *spec, const struct point *point, const GArray *list,
                         bool *is_missing, GError **error);

/* Fails if a tracepoint of the spec is not among `events`, or lacks its key or value. */
bool spec_check_events(const struct spec *spec, const struct event_table *events, GError **error);

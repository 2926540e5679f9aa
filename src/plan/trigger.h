/* trigger.h: 'FUNCTION>T', which asks for a snapshot when a call takes longer than T. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Returns the glob, or NULL with ERROR_USAGE. `*slow_ns` is at least 1. */
char *trigger_parse(const char *text, uint64_t *slow_ns, GError **error);

struct planner;

/* The globs of those that match no function of the modules so far. For the planning thread. */
GStrv triggers_unmatched(const struct planner *planner);

/* slow_trees.h: gives each of an overview's slowest calls its own tree. Private to overview.c. */
#pragma once

#include "analysis/overview.h"

/* Reads again only the time of those calls, and no part of it twice. */
bool find_slow_trees(struct overview *overview, struct trace *trace,
                     const struct cursor_options *selection, GError **error);

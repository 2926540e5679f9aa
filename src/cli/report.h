/* report.h: the part of `report` that the bare form shares. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Prints the top rows of the default report of the trace at `path`, on standard error. */
bool print_short_report(const char *path, GError **error);

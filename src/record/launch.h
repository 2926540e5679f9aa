/* launch.h: runs a program under a recorder. */
#pragma once

#include "record/options.h"

/*
 * Returns when the trace is closed, with all signals blocked and the program's wait status in
 * `*status`. Call it before starting any thread.
 */
bool record_program(const struct record_options *options, int *status, GError **error);

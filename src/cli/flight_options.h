/* flight_options.h: the options of `record` that make it a flight recorder. */
#pragma once

#include "cli/options.h"
#include "record/options.h"

void options_add_flight(struct options *options, struct record_options *record);

/* After parsing. Fills in the defaults. */
bool flight_check(struct record_options *record, GError **error);

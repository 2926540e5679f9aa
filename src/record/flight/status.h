/* status.h: what the user hears of the flight recorder, from `ctl` and at the end. */
#pragma once

#include "record/recording.h"

/* `snapshot`, and lines for `status`. Their context is the recording, in flight or not. */
extern const struct control_command flight_commands[];

/*
 * A flight may last for weeks, so a trigger that names nothing is told of when the program has
 * begun to run. False if it must be called again, as the planner is busy.
 */
bool flight_doubt_triggers(const struct recording *recording);

/* Prints the last line, which begins with `counts`. False if a snapshot could not be saved. */
bool flight_print_summary(const struct recording *recording, const char *counts);

/*
 * supervise.h: stands in for the program towards whoever started us. We pass signals on to it, stop
 * when it stops, and adopt its orphans so as to know when the last one has ended.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "session/recorder.h"
#include "session/witness.h"

void tell_recorder(int recorder, struct news news);

/*
 * Call with all signals blocked. Returns the program's wait status, once it has ended and the
 * recorder has hung up.
 */
int supervise(pid_t program, int recorder, const struct witness *witness);

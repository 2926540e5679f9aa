/*
 * tracepoints.h: switches the tracepoints of a running process, as its library would at start-up.
 * All of it runs under process.modules_lock.
 */
#pragma once

#include <stdbool.h>

/* Keeps every copy of the library from changing code. Unless it `waits`, it may fail. */
bool tracepoints_lock(bool waits);
void tracepoints_unlock(void);

/* Asks the recorder about each event again, and switches its sites to suit. */
void tracepoints_offer(void);

/* Switches off all that only the recorder wanted. */
void tracepoints_withdraw(void);

/*
 * In a hold, around edits that move a site: the first turns it into the nop that the plan expects,
 * in open pages, and the second switches it as it should be, wherever it has come to lie.
 */
void tracepoints_before_move(void);
void tracepoints_after_move(void);

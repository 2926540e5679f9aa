/* modules.h: the sites of all loaded modules. Call it under the lock. */
#pragma once

#include "library/registry.h"
#include "patch/tracepoints.h"

/* Switches all the event's sites, in every thread, or else none. 0 or a negative errno. */
int modules_switch(struct event *event, bool on);

/* Sets the message for a patch of `name` that failed, and returns the negative errno. */
int explain_patch(enum patch_result result, const char *name);

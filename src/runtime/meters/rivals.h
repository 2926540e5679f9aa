/*
 * rivals.h: calls that lost their place in the shadow before they returned.
 *
 * Most never will. But coroutines that take turns on one stack by copying it, as greenlet's do, put
 * their calls at the same places. A call's owner tells them apart: see struct call.
 * Any thread or signal handler may call these, for a place that it is running at.
 */
#pragma once

#include "runtime/meters/shadow.h"

/* Keeps the running call at this place, for as long as there is room. */
void rivals_set_aside(struct call *call);

/* Puts the call of `owner` back at this place. False if it is not known. */
bool rivals_bring_back(struct call *call, const struct binding *binding, uint64_t owner);

/*
 * copies.h: the other copies of this library in the process, which the dynamic linker has not
 * merged with this one. Each is found by a note in its module, since it may export nothing.
 */
#pragma once

#include "library/api.h"

/*
 * Fails if one of them has this tracepoint in use with another prototype. Call it without the lock.
 */
int copies_check(const struct pwire_description *tracepoint);

/*
 * probes.h: lists of callbacks, which threads walk with no lock while they change.
 * Call these under the lock. Both return 0 or a negative errno, and use `name` for the message.
 */
#pragma once

#include "library/api.h"

typedef void any_function(void);

int probes_add(struct pwire_probe **list, any_function *function, void *data, const char *name);

/* The probe's memory is freed by the next pwire_synchronize(). */
int probes_remove(struct pwire_probe **list, any_function *function, void *data, const char *name);

/*
 * loaded.h: finds the file behind each module that a process says it has loaded. A process lists
 * them all at each dlopen(), so what was found for the latest ones is kept. For the planning
 * thread.
 */
#pragma once

#include "session/mappings.h"
#include "session/session.h"

struct loaded_lists;

struct loaded_lists *loaded_lists_new(struct session *session);
void loaded_lists_free(struct loaded_lists *lists);

/* While the kernel and the loader start `program`: reads it, and what it is bound to load. */
void loaded_expect(struct loaded_lists *lists, const char *program);

/*
 * A module or NULL for each of `loaded`, until the next call. False if the process's mappings
 * cannot be read.
 */
bool loaded_identify(struct loaded_lists *lists, struct task task,
                     const struct loaded_module *loaded, size_t count,
                     const struct module *const **modules);

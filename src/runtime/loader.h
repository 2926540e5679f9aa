/* loader.h: keeps the table of modules in step with the dynamic loader, and patches new ones. */
#pragma once

#include "runtime/modules.h"

/* Call at start-up, before any other thread exists. The loader's hook does the rest. */
void loader_start(void);

/* The rest is for a process that runs, under process.modules_lock. */

/* Whether no module is being mapped or unmapped. The next two need that. */
bool loader_is_at_rest(void);

/*
 * Asks for the plans of all modules, and makes them the ones that are not retired. It patches
 * nothing. The first call of a session deals with the loader alone: apply that, and call again.
 */
bool loader_replan(void);

/* Notices the modules that have gone while nothing watched. */
void loader_prune(void);

void loader_retire_all(void);
bool loader_is(const struct module *module);

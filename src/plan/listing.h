/* listing.h: what a plan would do, function by function, for people. */
#pragma once

#include "plan/planner.h"

struct listed_function {
	const struct function *function;
	const char *method; /* NULL if it cannot be traced */
	const char *reason; /* why not, or why only its entry can; else NULL */
	bool is_timed;
	bool is_kernels; /* so the planner knows nothing of it */
};

/*
 * A struct listed_function for everything that is selected in a process with these modules, which
 * are as for planner_plan() but not NULL. A library call comes once, however many modules make it.
 */
GArray *planner_list(struct planner *planner, const struct module *const *loaded, size_t count);

/* The note that the module's plan would have, once it has been listed. */
const char *planner_note(const struct module *module);

/*
 * modules.h: the table of loaded modules and their plans.
 * It changes under process.modules_lock. A module has an entry for each plan that it has had, since
 * a call may be in that plan's stubs for as long as it likes.
 * Any thread may look up a module whose code is running.
 */
#pragma once

#include "protocol/capture.h"
#include "protocol/plan.h"
#include "runtime/hot.h"
#include "unwind/eh_frame.h"

struct module {
	_Atomic bool is_loaded;
	uintptr_t dynamic;    /* how the loader knows it */
	uint32_t first_probe; /* 0 if it has no plan: the rest is then stale */
	const struct plan *plan;
	uintptr_t start;
	uint8_t *stubs;
	uint32_t era;            /* the session_era in which it was last wanted */
	_Atomic bool is_retired; /* its patches are to go */
	bool is_applied;         /* its patches and semaphores are in */
	bool has_patches;        /* some may be in, though a change was cut short */
	bool has_traces;         /* some byte of the module may still be as this plan left it */
};

enum {
	MAX_MODULES = 4096
};

extern struct module modules[MAX_MODULES];
extern _Atomic size_t module_count;

/* The loaded module, with a plan, whose segments or stubs hold `address`; or NULL. */
const struct module *module_at(uintptr_t address);
const struct module *module_with_stub_at(uintptr_t address);

/* The module that `probe` belongs to, which must be loaded. */
const struct module *module_of_probe(uint32_t probe);

/* What is recorded of the probe's function; NULL for nothing, or for no such probe. */
const struct capture *module_capture(uint32_t probe);

static inline uintptr_t module_place(const struct module *module, uint32_t place)
{
	return (place & PLACE_IN_STUBS ? (uintptr_t)module->stubs : module->start) +
	       (place & ~PLACE_IN_STUBS);
}

/* Goes through the entries that have a plan and whose module is loaded. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares a variable */
#define FOR_PLANNED_MODULES(each)                                                                  \
	for (struct module *each = modules; (each) < modules + module_count; (each)++)             \
		if ((each)->is_loaded && (each)->first_probe)
/* NOLINTEND(bugprone-macro-parentheses) */

bool module_find_fde(const struct module *module, uintptr_t pc, struct fde *fde);

enum caller_needs {
	CALLER_NEEDS_ITS_ADDRESS, /* it is not code that we know, or looks its frames up itself */
	CALLER_NEEDS_NOTHING,
	CALLER_MAY_CATCH,
};

enum caller_needs module_caller_needs(const struct module *module, uintptr_t return_address);

/*
 * modules.h: the table of loaded modules and their plans.
 * Only the loader's thread changes it. Any thread may look up a module whose code is running.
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
	uint64_t plan_offset;
	uintptr_t start;
	uint8_t *stubs;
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

bool module_find_fde(const struct module *module, uintptr_t pc, struct fde *fde);

enum caller_needs {
	CALLER_NEEDS_ITS_ADDRESS, /* it is not code that we know, or looks its frames up itself */
	CALLER_NEEDS_NOTHING,
	CALLER_MAY_CATCH,
};

enum caller_needs module_caller_needs(const struct module *module, uintptr_t return_address);

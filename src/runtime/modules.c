#include "runtime/modules.h"

enum {
	PROBE_GUESSES = 1024
};

struct module modules[MAX_MODULES];
_Atomic size_t module_count;

/* One that is being replaced is not loaded, and plans are never unmapped. */
static bool is_in_use(const struct module *module)
{
	return atomic_load(&module->is_loaded) && module->first_probe;
}

static const struct module *find(bool (*holds)(const struct module *, uintptr_t), uintptr_t value)
{
	size_t count = atomic_load(&module_count);

	for (const struct module *module = modules; module < modules + count; module++)
		if (is_in_use(module) && holds(module, value))
			return module;
	return NULL;
}

static bool holds_address(const struct module *module, uintptr_t address)
{
	return address - module->start < module->plan->span && !module->is_retired;
}

static bool holds_stub(const struct module *module, uintptr_t address)
{
	return module->stubs && address - (uintptr_t)module->stubs < module->plan->stubs.count;
}

static bool holds_probe(const struct module *module, uintptr_t probe)
{
	return probe - module->first_probe < module->plan->probes.count;
}

const struct module *module_at(uintptr_t address)
{
	return find(holds_address, address);
}

const struct module *module_with_stub_at(uintptr_t address)
{
	return find(holds_stub, address);
}

/* Each call whose values are recorded comes here, however many modules there are. */
const struct module *module_of_probe(uint32_t probe)
{
	static _Atomic uint16_t guesses[PROBE_GUESSES];
	_Atomic uint16_t *guess = &guesses[probe % PROBE_GUESSES];
	const struct module *module = &modules[atomic_load_explicit(guess, memory_order_relaxed)];

	if (is_in_use(module) && holds_probe(module, probe))
		return module;
	module = find(holds_probe, probe);
	if (module)
		atomic_store_explicit(guess, module - modules, memory_order_relaxed);
	return module;
}

const struct capture *module_capture(uint32_t probe)
{
	const struct module *module = module_of_probe(probe);

	if (!module)
		return NULL;

	const struct plan *plan = module->plan;
	uint32_t at =
		PLAN_ITEMS(plan, struct plan_probe, probes)[probe - module->first_probe].capture;

	return at ? (const struct capture *)(PLAN_ITEMS(plan, char, captures) + at - 1) : NULL;
}

static const struct plan_caller *listed_caller(const struct plan *plan, uint64_t offset)
{
	const struct plan_caller *ranges = PLAN_ITEMS(plan, struct plan_caller, callers);
	size_t low = 0, high = plan->callers.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (offset < ranges[middle].start)
			high = middle;
		else if (offset >= ranges[middle].end)
			low = middle + 1;
		else
			return &ranges[middle];
	}
	return NULL;
}

bool module_find_fde(const struct module *module, uintptr_t pc, struct fde *fde)
{
	const struct plan *plan = module->plan;
	struct frame_tables tables = {
		.data = (const uint8_t *)module->start,
		.size = plan->span,
		.address = module->start,
		.header = module->start + plan->eh_frame_hdr,
	};

	return plan->eh_frame_hdr && eh_frame_find(&tables, pc, fde);
}

enum caller_needs module_caller_needs(const struct module *module, uintptr_t return_address)
{
	const struct plan *plan = module->plan;
	const struct plan_caller *listed = listed_caller(plan, return_address - 1 - module->start);
	struct fde fde;

	if (listed)
		return listed->kind == CALLER_PLAIN ? CALLER_NEEDS_NOTHING
		                                    : CALLER_NEEDS_ITS_ADDRESS;
	/* makecontext() makes up a return address that is the first byte of a function. */
	if (!module_find_fde(module, return_address - 1, &fde) &&
	    !module_find_fde(module, return_address, &fde))
		return CALLER_NEEDS_ITS_ADDRESS;
	return fde.lsda ? CALLER_MAY_CATCH : CALLER_NEEDS_NOTHING;
}

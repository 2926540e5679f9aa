#include "runtime/loader.h"

#include <link.h>

#include "runtime/clock.h"
#include "runtime/heap/heap.h"
#include "runtime/hooks.h"
#include "runtime/mailbox.h"
#include "runtime/patcher.h"
#include "runtime/pool.h"
#include "runtime/session.h"
#include "runtime/slots.h"
#include "runtime/writer.h"

enum {
	MAX_LOADED = MAILBOX_BODY_SIZE / sizeof(struct loaded_module)
};

static uint32_t next_probe = CALIBRATION_PROBE + 1;

/* A program that names _r_debug has a stale copy of it; DT_DEBUG leads to the real one. */
static const struct r_debug_extended *first_namespace(void)
{
	for (const ElfW(Dyn) *entry = _r_debug.r_map->l_ld; entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == DT_DEBUG && entry->d_un.d_ptr)
			return (const struct r_debug_extended *)entry->d_un.d_ptr;
	return (const struct r_debug_extended *)&_r_debug;
}

static const struct r_debug_extended *next_namespace(const struct r_debug_extended *space)
{
	return space->base.r_version >= 2 ? space->r_next : NULL;
}

static bool is_listed(const struct loaded_module *list, size_t count, uintptr_t dynamic)
{
	for (size_t i = 0; i < count; i++)
		if (list[i].dynamic == dynamic)
			return true;
	return false;
}

static size_t list_loaded(struct loaded_module *list)
{
	size_t count = 0;

	for (const struct r_debug_extended *space = first_namespace(); space;
	     space = next_namespace(space)) {
		for (const struct link_map *map = space->base.r_map; map; map = map->l_next) {
			/* Each namespace lists the loader itself again. */
			if (!map->l_ld || (space != first_namespace() &&
			                   is_listed(list, count, (uintptr_t)map->l_ld)))
				continue;
			if (count == MAX_LOADED)
				session_count(MISHAP_TOO_MANY_MODULES, 1);
			else
				list[count++] =
					(struct loaded_module){ map->l_addr, (uintptr_t)map->l_ld,
					                        true };
		}
	}
	return count;
}

/* Marks the modules that are gone, and the entries of `list` that are not new. Counts the new. */
static size_t compare(struct loaded_module *list, size_t count)
{
	size_t known = 0, next = 0;

	for (struct module *module = modules; module < modules + module_count; module++) {
		size_t tries = 0;

		if (!module->is_loaded)
			continue;
		/* Both lists are mostly in the order of loading, so the first try mostly hits. */
		for (; tries < count && list[next].dynamic != module->dynamic; tries++)
			next = (next + 1) % count;
		if (tries == count) {
			module->is_loaded = false;
			heap_forget_code();
			continue;
		}
		list[next].is_new = false;
		known++;
	}
	return count - known;
}

static bool overlaps(const struct module *module, const struct plan *plan, uintptr_t start)
{
	return start < module->start + module->plan->span && module->start < start + plan->span;
}

/*
 * An unloaded module keeps its stubs and slots until something else takes its addresses, so a
 * library that is loaded over and over uses nothing up. Returns that module, or a vacant one.
 */
static struct module *make_way(const struct plan *plan, uint64_t plan_offset, uintptr_t start)
{
	struct module *same = NULL, *vacant = NULL;

	for (struct module *module = modules; module < modules + module_count; module++) {
		if (module->is_loaded)
			continue;
		if (module->first_probe && module->plan_offset == plan_offset &&
		    module->start == start) {
			same = module;
			continue;
		}
		if (module->first_probe &&
		    (!plan || module_count == MAX_MODULES || overlaps(module, plan, start))) {
			slots_forget(module);
			patcher_remove_stubs(module);
			module->first_probe = 0;
		}
		if (!module->first_probe)
			vacant = module;
	}
	return same ? same : vacant ? vacant : &modules[module_count++];
}

static void add_module(const struct loaded_module *loaded, const struct plan_answer *answer,
                       bool is_program)
{
	WITHOUT_SIGNALS();
	const struct plan *plan =
		answer->size ? session_bulletin_at(answer->offset, answer->size) : NULL;
	uintptr_t start = plan ? loaded->bias + plan->start : 0;
	struct module *module = make_way(plan, answer->offset, start);

	module->dynamic = loaded->dynamic;
	if (plan && !module->first_probe) {
		module->plan = plan;
		module->plan_offset = answer->offset;
		module->start = start;
		module->first_probe = next_probe;
		next_probe += plan->probes.count;
	}
	module->is_loaded = true;
	if (!plan)
		return;
	heap_add_module(plan, is_program);
	if (plan->flags & PLAN_HAS_LIBUNWIND)
		slots_avoid_skewed_bank();
	if (module->stubs || patcher_install_stubs(module))
		patcher_apply(module);
}

void loader_sync(void)
{
	uint64_t start = clock_exact();
	AUTO_LETTER letter;

	if (!letter_open(&letter))
		return;

	struct loaded_module *list = (struct loaded_module *)letter.body;
	const struct plan_answer *answers = (const struct plan_answer *)letter.answer;
	size_t count = list_loaded(list);

	if (!compare(list, count) || !letter_send(&letter, REQUEST_PLANS, count * sizeof(*list)) ||
	    letter.answer_size != count * sizeof(*answers))
		return;
	if (list[0].is_new && answers[0].offset)
		pool_set_program(letter.lane, answers[0].module);
	for (size_t i = 0; i < count; i++)
		if (list[i].is_new)
			add_module(&list[i], &answers[i], i == 0);
	atomic_fetch_add(&shared->patch_ticks, clock_exact() - start);
}

/* The loader calls this, holding its lock, before and after it maps or unmaps anything. */
void hook_loader_event(void)
{
	uint64_t start = clock_now();

	for (const struct r_debug_extended *space = first_namespace(); space;
	     space = next_namespace(space))
		if (space->base.r_state != RT_CONSISTENT)
			return;
	loader_sync();
	writer_pause_since(start);
}

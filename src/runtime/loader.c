#include "runtime/loader.h"

#include <link.h>

#include "patch/loader_state.h"
#include "patch/lock.h"
#include "runtime/clock.h"
#include "runtime/heap/heap.h"
#include "runtime/hooks.h"
#include "runtime/mailbox.h"
#include "runtime/patcher.h"
#include "runtime/plans.h"
#include "runtime/pool.h"
#include "runtime/session.h"
#include "runtime/slots.h"
#include "runtime/writer.h"

enum {
	MAX_LOADED = MAILBOX_BODY_SIZE / sizeof(struct loaded_module)
};

static uint32_t next_probe = CALIBRATION_PROBE + 1;

/* Until its hook is in, the loader may unload anything but the modules that it started with. */
static bool is_hooked;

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

/* Stops after the module whose bias is `last`, unless that is 0. */
static size_t list_loaded(struct loaded_module *list, uintptr_t last)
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
			if (last && map->l_addr == last)
				return count;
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
			module->is_loaded = module->is_applied = false;
			module->has_patches = module->has_traces = false;
			heap_forget_code();
			continue;
		}
		known += list[next].is_new;
		list[next].is_new = false;
	}
	return count - known;
}

static bool overlaps(const struct module *module, const struct plan *plan, uintptr_t start)
{
	return start < module->start + module->plan->span && module->start < start + plan->span;
}

static bool has_plan(const struct module *module, const struct plan *plan, uintptr_t start)
{
	if (!plan || !module->first_probe)
		return !plan && !module->first_probe;
	return module->start == start && plan_equals(module->plan, plan);
}

/*
 * An unloaded module keeps its stubs and slots until something else takes its addresses, so a
 * library that is loaded over and over uses nothing up. Returns the entry that has had this plan,
 * or else a vacant one, or NULL.
 */
static struct module *make_way(uintptr_t dynamic, const struct plan *plan, uintptr_t start)
{
	struct module *same = NULL, *vacant = NULL;

	for (struct module *module = modules; module < modules + module_count; module++) {
		if ((plan || (module->is_loaded && module->dynamic == dynamic)) &&
		    has_plan(module, plan, start))
			same = module;
		if (module->is_loaded || module == same)
			continue;
		if (module->first_probe &&
		    (!plan || module_count == MAX_MODULES || overlaps(module, plan, start))) {
			slots_forget(module);
			patcher_remove_stubs(module);
			module->first_probe = 0;
		}
		if (!module->first_probe)
			vacant = module;
	}
	return same ?: vacant ?: module_count < MAX_MODULES ? &modules[module_count++] : NULL;
}

static bool ready_stubs(struct module *module, bool is_program)
{
	const struct plan *plan = module->plan;
	bool is_past = module->era != session_era;

	module->era = session_era;
	if (!module->is_applied)
		heap_add_module(plan, is_program);
	if (plan->flags & PLAN_HAS_LIBUNWIND && !module->is_applied)
		slots_avoid_skewed_bank();
	if (!module->stubs)
		return patcher_install_stubs(module);
	return !is_past || patcher_renew_stubs(module);
}

/* Makes the answer the module's one plan that is not retired. NULL if there is nothing to apply. */
static struct module *take_on(const struct loaded_module *loaded, const struct plan_answer *answer,
                              bool is_program)
{
	const struct plan *plan =
		answer->size ? session_bulletin_at(answer->offset, answer->size) : NULL;
	uintptr_t start = plan ? loaded->bias + plan->start : 0;
	struct module *module = make_way(loaded->dynamic, plan, start);

	if (!module) {
		session_count(MISHAP_TOO_MANY_MODULES, 1);
		return NULL;
	}
	module->dynamic = loaded->dynamic;
	if (plan && !module->first_probe && (plan = plan_keep(plan))) {
		module->plan = plan;
		module->start = start;
		module->first_probe = next_probe;
		next_probe += plan->probes.count;
	}
	module->is_retired = module->first_probe && !ready_stubs(module, is_program);
	module->is_loaded = true;
	for (struct module *other = modules; other < modules + module_count; other++)
		if (other != module && other->dynamic == loaded->dynamic)
			other->is_retired = true;
	return module->first_probe && !module->is_retired ? module : NULL;
}

/* Takes on the plans of the new modules in the letter, and applies them unless they `may_run`. */
static bool fetch_plans(struct letter *letter, size_t count, bool may_run)
{
	const struct loaded_module *list = (const struct loaded_module *)letter->body;
	const struct plan_answer *answers = (const struct plan_answer *)letter->answer;

	if (!letter_send(letter, REQUEST_PLANS, count * sizeof(*list)) ||
	    letter->answer_size != count * sizeof(*answers))
		return false;
	if (list[0].is_new && answers[0].offset)
		pool_set_program(letter->lane, answers[0].module);
	for (size_t i = 0; i < count; i++) {
		if (!list[i].is_new)
			continue;

		WITHOUT_SIGNALS();
		struct module *module = take_on(&list[i], &answers[i], i == 0 && !may_run);

		if (module && !may_run)
			patcher_apply(module);
	}
	return true;
}

static void sync_modules(void)
{
	uint64_t start = clock_exact();
	AUTO_LETTER letter;

	if (!letter_open(&letter))
		return;

	struct loaded_module *list = (struct loaded_module *)letter.body;
	size_t count = list_loaded(list, 0);

	if (compare(list, count) && pwire_desk_1.top.knows_modules &&
	    fetch_plans(&letter, count, false))
		atomic_fetch_add(&shared->patch_ticks, clock_exact() - start);
}

void loader_start(void)
{
	is_hooked = true;
	pwire_desk_1.top.knows_modules = pwire_desk_1.top.has_patches = true;
	sync_modules();
}

bool loader_is_at_rest(void)
{
	for (const struct r_debug_extended *space = first_namespace(); space;
	     space = next_namespace(space))
		if (space->base.r_state != RT_CONSISTENT)
			return false;
	return true;
}

bool loader_replan(void)
{
	AUTO_LETTER letter;

	if (!letter_open(&letter))
		return false;

	struct loaded_module *list = (struct loaded_module *)letter.body;
	uintptr_t last = is_hooked ? 0 : first_namespace()->base.r_ldbase;
	size_t count = list_loaded(list, last);

	if (is_hooked)
		compare(list, count);
	for (size_t i = 0; i < count; i++)
		list[i].is_new = is_hooked || list[i].bias == last;
	if (!fetch_plans(&letter, count, true))
		return false;
	pwire_desk_1.top.knows_modules = is_hooked;
	is_hooked = true;
	return true;
}

void loader_prune(void)
{
	AUTO_LETTER letter;

	if (letter_open(&letter))
		compare((struct loaded_module *)letter.body,
		        list_loaded((struct loaded_module *)letter.body, 0));
}

void loader_retire_all(void)
{
	for (struct module *module = modules; module < modules + module_count; module++)
		module->is_retired = true;
	is_hooked = false;
	pwire_desk_1.top.knows_modules = false;
}

bool loader_is(const struct module *module)
{
	return module->start - module->plan->start == first_namespace()->base.r_ldbase;
}

/* The loader calls this, holding its lock, before and after it maps or unmaps anything. */
void hook_loader_event(void)
{
	uint64_t start = clock_now();

	lock_take(&process.modules_lock);

	bool is_at_rest = loader_is_at_rest();

	if (is_at_rest)
		sync_modules();
	lock_release(&process.modules_lock);
	if (is_at_rest)
		writer_pause_since(start);
}

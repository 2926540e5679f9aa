#include "runtime/control/edits.h"

#include <string.h>

#include "runtime/session.h"
#include "runtime/sys.h"

enum {
	NEEDS_HOLD = PATCH_ISLAND | PATCH_MOVES_TRACEPOINT,
	EDIT_SIZE = sizeof(struct patch_edit) + sizeof(struct edit_cause),
};

/* A switch passes over plans that have left: a nop like one of theirs is a later plan's. */
static bool is_leaving(const struct edits *edits, const struct module *module)
{
	return module->is_retired && edits->includes(module) &&
	       (edits->goal == EDITS_RESTORE ? module->has_traces : module->has_patches);
}

static bool is_coming(const struct edits *edits, const struct module *module)
{
	return !module->is_retired && !module->is_applied && edits->includes(module);
}

static const struct plan_patch *patches_of(const struct module *module)
{
	return PLAN_ITEMS(module->plan, struct plan_patch, patches);
}

static uint8_t *site_of(const struct module *module, const struct plan_patch *patch)
{
	return (uint8_t *)module->start + patch->at;
}

static bool can_rest(const struct plan_patch *patch)
{
	return (patch->flags & (PATCH_SLED | PATCH_ONE_INSTRUCTION)) == PATCH_SLED;
}

static bool is_resting(const uint8_t *site, const struct plan_patch *patch)
{
	return can_rest(patch) && memcmp(site, ARCH_JUMP_NOP, ARCH_JUMP_SIZE) == 0;
}

/* The patch of another plan that one store can turn `patch` into, or the other way round. */
static const struct plan_patch *twin_in(const struct module *other, const struct plan_patch *patch)
{
	const struct plan_patch *twin = other ? patcher_patch_over(other, patch->at) : NULL;

	return twin && twin->at == patch->at && twin->written_size == patch->written_size &&
	                       twin->replaced_size == patch->replaced_size &&
	                       !((twin->flags | patch->flags) & NEEDS_HOLD) &&
	                       !twin->needs_previous && !patch->needs_previous
	               ? twin
	               : NULL;
}

/* The plan that `module` replaces, or that replaces it. */
static const struct module *counterpart(const struct edits *edits, const struct module *module)
{
	FOR_PLANNED_MODULES(other)
		if (other->start == module->start &&
		    (module->is_retired ? module->is_applied && is_coming(edits, other)
		                        : other->is_applied && is_leaving(edits, other)))
			return other;
	return NULL;
}

/* The edit starts from the bytes that are there. */
static struct patch_edit *add(struct edits *edits, const struct module *module,
                              const struct plan_patch *patch, const uint8_t *to)
{
	struct patch_edit *edit = &edits->list[edits->count];

	edits->causes[edits->count++] = (struct edit_cause){ .module = module, .patch = patch };
	edit->at = site_of(module, patch);
	edit->size = edit->compared_size = patch->written_size;
	memcpy(edit->from, edit->at, edit->size);
	memcpy(edit->to, to, edit->size);
	return edit;
}

static void judge_last(struct edits *edits, bool splits, bool may_be_skipped)
{
	struct edit_cause *cause = &edits->causes[edits->count - 1];

	cause->splits = splits;
	cause->is_live = !splits && !(cause->patch->flags & NEEDS_HOLD) &&
	                 (may_be_skipped || patch_is_one_store(&edits->list[edits->count - 1]));
	edits->needs_hold |= !cause->is_live;
}

/* Backwards, so that an island goes after the jump that leads to it. */
static void add_removals(struct edits *edits, const struct module *module)
{
	const struct module *next = counterpart(edits, module);

	for (size_t i = module->plan->patches.count; i-- > 0;) {
		const struct plan_patch *patch = &patches_of(module)[i];
		const uint8_t *site = site_of(module, patch);
		bool is_sled = patch->flags & PATCH_SLED;
		/* A child may have been forked between two steps. */
		bool is_ours = patcher_is_in_place(module, patch) ||
		               (edits->goal == EDITS_RESTORE && is_sled &&
		                (is_resting(site, patch) || *site == ARCH_SKIP_OPCODE));

		if (!is_ours || twin_in(next, patch))
			continue;
		add(edits, module, patch,
		    edits->goal == EDITS_SWITCH && can_rest(patch) ? (const uint8_t *)ARCH_JUMP_NOP
		                                                   : patch->expected);
		judge_last(edits, patch->flags & PATCH_ISLAND, is_sled);
	}
}

static void add_patches(struct edits *edits, const struct module *module)
{
	const struct module *previous = counterpart(edits, module);

	for (size_t i = 0; i < module->plan->patches.count; i++) {
		const struct plan_patch *patch = &patches_of(module)[i];
		const struct plan_patch *twin = twin_in(previous, patch);
		uint8_t written[PATCH_MAX_WRITTEN];

		patcher_bytes(module, patch, written);

		struct patch_edit *edit = add(edits, module, patch, written);
		bool follows_twin = twin && patcher_is_in_place(previous, twin);
		bool is_one = follows_twin || is_resting(edit->at, patch);

		if (!is_one) {
			edit->compared_size = patch->expected_size;
			memcpy(edit->from, patch->expected, patch->expected_size);
		}
		is_one |= patch->flags & PATCH_ONE_INSTRUCTION && !patch->needs_previous;
		/* Calls that skipped a sled between two plans would be missing from both. */
		judge_last(edits, !is_one, patch->flags & PATCH_SLED && !follows_twin);
	}
}

/* Drops the edits from `first` on if the module's pages cannot be written. */
static void open_pages(struct edits *edits, const struct module *module, size_t first)
{
	enum patch_result refusal = PATCH_DONE;

	for (uint32_t i = 0; first < edits->count && i < module->plan->segments.count; i++)
		refusal = refusal ?: patch_open(patcher_pages(module, i));
	for (; refusal && edits->count > first; edits->count--)
		if (!module->is_retired)
			patcher_count_failure(refusal);
	/* A store of what is there copies the page now, and not in the hold. */
	for (size_t i = first; i < edits->count; i++) {
		uint8_t *at = edits->list[i].at, *last = at + edits->list[i].size - 1;

		if (i == first ||
		    ((uintptr_t)at ^ (uintptr_t)edits->list[i - 1].at) >= ARCH_PAGE_SIZE ||
		    ((uintptr_t)at ^ (uintptr_t)last) >= ARCH_PAGE_SIZE)
			SYS(SYS_madvise, (uintptr_t)at & -(uintptr_t)ARCH_PAGE_SIZE,
			    (uintptr_t)at % ARCH_PAGE_SIZE + edits->list[i].size,
			    MADV_POPULATE_WRITE);
	}
}

bool edits_open(struct edits *edits, enum edits_goal goal,
                bool (*includes)(const struct module *module))
{
	*edits = (struct edits){ .room = 1, .goal = goal, .includes = includes };
	FOR_PLANNED_MODULES(module)
		if (is_leaving(edits, module) || is_coming(edits, module))
			edits->room += module->plan->patches.count;
	edits->list = map_private(0, edits->room * EDIT_SIZE, MAP_NORESERVE);
	if (!edits->list)
		return false;
	edits->causes = (struct edit_cause *)(edits->list + edits->room);
	patch_sync_threads(); /* The first takes milliseconds, which must not be in a hold. */
	FOR_PLANNED_MODULES(module) {
		size_t first = edits->count;

		if (is_leaving(edits, module))
			add_removals(edits, module);
		open_pages(edits, module, first);
	}
	edits->removals = edits->count;
	FOR_PLANNED_MODULES(module) {
		size_t first = edits->count;

		if (is_coming(edits, module)) {
			module->has_patches = module->has_traces = true;
			pwire_desk_1.top.has_patches = true;
			add_patches(edits, module);
		}
		open_pages(edits, module, first);
	}
	return true;
}

void edits_close(struct edits *edits)
{
	for (size_t i = 0; i < edits->count; i++) {
		const struct module *module = edits->causes[i].module;
		bool is_first = i == 0 || module != edits->causes[i - 1].module;

		for (uint32_t j = 0; is_first && j < module->plan->segments.count; j++)
			patch_close(patcher_pages(module, j));
	}
	if (edits->list)
		SYS(SYS_munmap, edits->list, edits->room * EDIT_SIZE);
	*edits = (struct edits){ 0 };
}

void edits_settle(const struct edits *edits, bool were_all_run)
{
	patch_sync_threads();
	for (size_t i = edits->removals; i < edits->count; i++)
		if (edits->list[i].result != PATCH_DONE)
			patcher_count_failure(edits->list[i].result);
	FOR_PLANNED_MODULES(module)
		if (is_leaving(edits, module)) {
			patcher_adjust(module, false);
			module->has_patches = !were_all_run;
		}
	FOR_PLANNED_MODULES(module)
		if (is_coming(edits, module))
			patcher_adjust(module, true);
}

bool edits_run_live(struct edits *edits)
{
	size_t removals = 0;

	for (size_t i = 0; i < edits->removals; i++)
		if (edits->causes[i].is_live)
			edits->list[removals++] = edits->list[i];
	patch_edit_live(edits->list, removals);
	patch_edit_live(edits->list + edits->removals, edits->count - edits->removals);
	edits_settle(edits, !edits->needs_hold);
	return !edits->needs_hold;
}

#include "runtime/patcher.h"

#include <string.h>

#include "runtime/hooks.h"
#include "runtime/session.h"
#include "runtime/sys.h"

enum {
	SEARCH_STEP = 1 << 20,
	LOWEST_ADDRESS = 1 << 16,
};

/* Anywhere the kernel likes, then just below the module, then as far above its heap as reaches. */
static uint8_t *map_within_reach(const struct module *module, size_t size)
{
	uintptr_t end = module->start + module->plan->span;
	uintptr_t low = end > ARCH_BRANCH_REACH ? end - ARCH_BRANCH_REACH : LOWEST_ADDRESS;
	uintptr_t high = (module->start + ARCH_BRANCH_REACH - size) / SEARCH_STEP * SEARCH_STEP;
	uint8_t *area = map_private(0, size, 0);

	if (!area || ((uintptr_t)area >= low && (uintptr_t)area <= high))
		return area;
	SYS(SYS_munmap, area, size);
	area = NULL;
	for (intptr_t at = module->start - size; !area && at >= (intptr_t)low; at -= SEARCH_STEP)
		area = map_private(at, size, MAP_FIXED_NOREPLACE);
	for (uintptr_t at = high; !area && at >= end; at -= SEARCH_STEP)
		area = map_private(at, size, MAP_FIXED_NOREPLACE);
	return area;
}

typedef uint16_t __attribute__((may_alias, aligned(1))) unaligned16;
typedef uint32_t __attribute__((may_alias, aligned(1))) unaligned32;
typedef uint64_t __attribute__((may_alias, aligned(1))) unaligned64;

static void apply_fixup(const struct module *module, const struct plan_fixup *fixup)
{
	uint8_t *at = module->stubs + fixup->at;

	if (fixup->kind == FIXUP_TO_MODULE)
		*(unaligned32 *)at += module->start - (uintptr_t)module->stubs;
	else if (fixup->kind == FIXUP_ADDRESS)
		*(unaligned64 *)at += module->start;
	else
		*(unaligned32 *)at += module->first_probe;
}

bool patcher_install_stubs(struct module *module)
{
	const struct plan *plan = module->plan;
	size_t size = whole_pages(plan->stubs.count);

	if (!size)
		return true;
	module->stubs = map_within_reach(module, size);
	if (!module->stubs) {
		session_count(MISHAP_NO_STUB_AREA, 1);
		return false;
	}
	SYS(SYS_madvise, module->stubs, size, MADV_POPULATE_WRITE);
	memcpy(module->stubs, PLAN_ITEMS(plan, uint8_t, stubs), plan->stubs.count);
	hooks_fill_entries((uintptr_t *)module->stubs);
	for (uint32_t i = 0; i < plan->fixups.count; i++)
		apply_fixup(module, PLAN_ITEMS(plan, struct plan_fixup, fixups) + i);
	if (SYS(SYS_mprotect, module->stubs, size, PROT_READ | PROT_EXEC)) {
		session_count(MISHAP_UNWRITABLE, plan->patches.count);
		patcher_remove_stubs(module);
		return false;
	}

	/* A second libc, in another namespace, gets the first one's. They only make system calls.
	 */
	for (uint32_t i = 0; i < plan->hooks.count; i++) {
		const struct plan_hook *hook = PLAN_ITEMS(plan, struct plan_hook, hooks) + i;

		if (!hook_originals[hook->entry])
			hook_originals[hook->entry] = module_place(module, hook->original);
	}
	return true;
}

bool patcher_renew_stubs(const struct module *module)
{
	struct code_pages table = { (uintptr_t)module->stubs, ARCH_PAGE_SIZE,
		                    PROT_READ | PROT_EXEC };

	if (patch_open(table) != PATCH_DONE)
		return false;
	hooks_fill_entries((uintptr_t *)module->stubs);
	patch_close(table);
	return true;
}

void patcher_remove_stubs(struct module *module)
{
	if (module->stubs)
		SYS(SYS_munmap, module->stubs, whole_pages(module->plan->stubs.count));
	module->stubs = NULL;
}

void patcher_count_failure(unsigned result)
{
	static const enum mishap causes[] = {
		[PATCH_UNREADABLE] = MISHAP_UNREADABLE,
		[PATCH_UNEXPECTED] = MISHAP_UNEXPECTED,
		[PATCH_UNWRITABLE] = MISHAP_UNWRITABLE,
	};

	session_count(causes[result], 1);
}

void patcher_bytes(const struct module *module, const struct plan_patch *patch,
                   uint8_t written[PATCH_MAX_WRITTEN])
{
	__builtin_memcpy(written, patch->written, PATCH_MAX_WRITTEN);
	if (patch->link)
		*(unaligned32 *)(written + patch->link) += (uintptr_t)module->stubs - module->start;
}

struct code_pages patcher_pages(const struct module *module, uint32_t index)
{
	const struct plan_segment *segment =
		PLAN_ITEMS(module->plan, struct plan_segment, segments) + index;

	return (struct code_pages){ module->start + segment->start, segment->end - segment->start,
		                    segment->protection };
}

static enum patch_result write_patch(const struct module *module, const struct plan_patch *patch)
{
	uint8_t written[PATCH_MAX_WRITTEN];

	patcher_bytes(module, patch, written);
	return patch_write((uint8_t *)module->start + patch->at, patch->expected,
	                   patch->expected_size, written, patch->written_size);
}

/* Returns whether it could be written to. */
static bool patch_segment(const struct module *module, struct code_pages pages)
{
	const struct plan_patch *patch = PLAN_ITEMS(module->plan, struct plan_patch, patches);
	const struct plan_patch *end = patch + module->plan->patches.count;
	enum patch_result refusal = patch_open(pages), result = PATCH_UNEXPECTED;

	/* Where nearly every page will be copied, copying them in one go takes half the time. */
	if (!refusal && module->plan->patches.count > 2 * pages.size / ARCH_PAGE_SIZE)
		SYS(SYS_madvise, pages.start, pages.size, MADV_POPULATE_WRITE);
	for (; patch < end; patch++) {
		if (module->start + patch->at - pages.start >= pages.size ||
		    (patch->needs_previous && result != PATCH_DONE))
			continue;
		result = refusal ?: write_patch(module, patch);
		if (result != PATCH_DONE)
			patcher_count_failure(result);
	}
	patch_close(pages);
	return !refusal;
}

bool patcher_is_in_place(const struct module *module, const struct plan_patch *patch)
{
	uint8_t written[PATCH_MAX_WRITTEN];

	patcher_bytes(module, patch, written);
	return memcmp((const void *)(module->start + patch->at), written, patch->written_size) == 0;
}

const struct plan_patch *patcher_patch_over(const struct module *module, uint32_t offset)
{
	/* A patch that needs its predecessor is this close to where the order would have it. */
	const uint32_t disorder = 2 * ARCH_SHORT_JUMP_REACH + PATCH_MAX_EXPECTED;
	const struct plan_patch *patches = PLAN_ITEMS(module->plan, struct plan_patch, patches);
	size_t low = 0, high = module->plan->patches.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (patches[middle].at <= offset + disorder)
			low = middle + 1;
		else
			high = middle;
	}
	while (low-- > 0) {
		if (offset - patches[low].at < patches[low].replaced_size)
			return &patches[low];
		if (patches[low].at + 2 * disorder < offset)
			break;
	}
	return NULL;
}

static bool has_moved(const struct module *module, const struct plan_adjustment *adjustment)
{
	const struct plan_patch *patch = patcher_patch_over(module, adjustment->site);

	return patch && patcher_is_in_place(module, patch);
}

/* The record of a tracepoint's site leads to the nop that runs: the copy, or the module's own. */
static void redirect_site(const struct module *module, const struct plan_adjustment *adjustment)
{
	unaligned32 *record = (unaligned32 *)(module->start + adjustment->at);
	uint32_t to_copy = module->stubs + adjustment->stub - (uint8_t *)record;

	if (has_moved(module, adjustment))
		*record = to_copy;
	else if (*record == to_copy)
		*record = adjustment->site - adjustment->at;
}

void patcher_adjust(struct module *module, bool is_applied)
{
	const struct plan_adjustment *adjustment =
		PLAN_ITEMS(module->plan, struct plan_adjustment, adjustments);

	for (uint32_t i = 0; i < module->plan->adjustments.count; i++, adjustment++) {
		if (adjustment->kind == ADJUST_MOVED_SITE)
			redirect_site(module, adjustment);
		else
			*(unaligned16 *)(module->start + adjustment->at) +=
				is_applied - module->is_applied;
	}
	module->is_applied = is_applied;
}

void patcher_apply(struct module *module)
{
	bool is_writable = true;

	module->has_patches = module->has_traces = true;
	for (uint32_t i = 0; i < module->plan->segments.count; i++)
		is_writable &= patch_segment(module, patcher_pages(module, i));
	patcher_adjust(module, is_writable);
}

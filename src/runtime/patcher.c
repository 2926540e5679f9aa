#include "runtime/patcher.h"

#include <errno.h>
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

void patcher_remove_stubs(struct module *module)
{
	if (module->stubs)
		SYS(SYS_munmap, module->stubs, whole_pages(module->plan->stubs.count));
	module->stubs = NULL;
}

static bool write_patch(const struct module *module, const struct plan_patch *patch)
{
	uint8_t *at = (uint8_t *)module->start + patch->at;

	if (memcmp(at, patch->expected, patch->expected_size) != 0)
		return false;
	memcpy(at, patch->written, patch->written_size);
	if (patch->link)
		*(unaligned32 *)(at + patch->link) += (uintptr_t)module->stubs - module->start;
	return true;
}

static void patch_segment(const struct module *module, const struct plan_segment *segment)
{
	const struct plan_patch *patch = PLAN_ITEMS(module->plan, struct plan_patch, patches);
	const struct plan_patch *end = patch + module->plan->patches.count;
	uintptr_t start = module->start + segment->start, size = segment->end - segment->start;
	long refusal = SYS(SYS_mprotect, start, size, segment->protection | PROT_READ | PROT_WRITE);
	enum mishap cause = !refusal             ? MISHAP_UNEXPECTED
	                    : refusal == -ENOMEM ? MISHAP_UNREADABLE
	                                         : MISHAP_UNWRITABLE;
	bool written = false;

	/* Where nearly every page will be copied, copying them in one go takes half the time. */
	if (!refusal && module->plan->patches.count > 2 * size / ARCH_PAGE_SIZE)
		SYS(SYS_madvise, start, size, MADV_POPULATE_WRITE);
	for (; patch < end; patch++) {
		if (patch->at < segment->start || patch->at >= segment->end ||
		    (patch->needs_previous && !written))
			continue;
		written = !refusal && write_patch(module, patch);
		if (!written)
			session_count(cause, 1);
	}
	SYS(SYS_mprotect, start, size, segment->protection);
}

void patcher_apply(const struct module *module)
{
	for (uint32_t i = 0; i < module->plan->segments.count; i++)
		patch_segment(module, PLAN_ITEMS(module->plan, struct plan_segment, segments) + i);
}

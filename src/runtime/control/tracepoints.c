#include "runtime/control/tracepoints.h"

#include "patch/lock.h"
#include "patch/tracepoints.h"
#include "runtime/patcher.h"
#include "runtime/session.h"
#include "runtime/sys.h"
#include "runtime/taps.h"

enum {
	MAX_OWNERS = 256
};

static struct tap_owner *owners[MAX_OWNERS]; /* those that we have locked */
static size_t owner_count;

/* NULL until the library has come to the site, and for a library of another version. */
static struct tap *tap_of(const struct pwire_site *site)
{
	struct tap *tap = (struct tap *)site->event;

	return tap && tap->owner && tap->owner->magic == TAP_OWNER_MAGIC ? tap : NULL;
}

static bool is_locked(const struct tap *tap)
{
	for (size_t i = 0; tap && i < owner_count; i++)
		if (owners[i] == tap->owner)
			return true;
	return false;
}

static const struct pwire_site *sites_of(const struct module *module)
{
	return (const struct pwire_site *)(module->start + module->plan->tracepoint_sites.offset);
}

static uint32_t site_count(const struct module *module)
{
	return module->era == session_era ? module->plan->tracepoint_sites.count : 0;
}

bool tracepoints_lock(bool waits)
{
	FOR_PLANNED_MODULES(module) {
		for (uint32_t i = 0; i < site_count(module) && owner_count < MAX_OWNERS; i++) {
			const struct tap *tap = tap_of(&sites_of(module)[i]);

			if (!tap || is_locked(tap))
				continue;
			if (waits)
				lock_take(&tap->owner->lock);
			else if (!lock_try(&tap->owner->lock))
				return false;
			owners[owner_count++] = tap->owner;
			tap->owner->runtime = &pwire_runtime_1;
		}
	}
	return true;
}

void tracepoints_unlock(void)
{
	while (owner_count)
		lock_release(&owners[--owner_count]->lock);
}

static void visit_sites(void (*visit)(const struct pwire_site *site, struct tap *tap))
{
	FOR_PLANNED_MODULES(module) {
		for (uint32_t i = 0; i < site_count(module); i++) {
			struct tap *tap = tap_of(&sites_of(module)[i]);

			if (is_locked(tap) && tap->description->kind != PWIRE_KIND_KEY)
				visit(&sites_of(module)[i], tap);
		}
	}
}

static void follow_tap(const struct pwire_site *site, struct tap *tap)
{
	tap->is_on = tap->event.record || tap->event.probes;

	enum patch_result result = site_switch(site, tap->is_on);

	if (result != PATCH_DONE && tap->event.record)
		patcher_count_failure(result);
}

static void forget_offer(const struct pwire_site *site, struct tap *tap)
{
	(void)site;
	tap->is_offered = false;
}

/* The enums go first, so that the recorder knows them when it meets their fields. */
static void offer_module(const struct module *module)
{
	const struct plan_array enums = module->plan->tracepoint_enums;
	const struct pwire_description *const *descriptions =
		(const void *)(module->start + enums.offset);
	size_t size = enums.count * sizeof(struct tap) +
	              (enums.count + site_count(module)) * sizeof(struct tap *);
	struct tap *enum_taps = map_private(0, size, 0);

	if (!enum_taps)
		return;

	struct tap **taps = (struct tap **)(enum_taps + enums.count);
	size_t count = enums.count;

	for (uint32_t i = 0; i < site_count(module); i++) {
		struct tap *tap = tap_of(&sites_of(module)[i]);

		if (is_locked(tap) && !tap->is_offered &&
		    tap->description->kind != PWIRE_KIND_KEY) {
			tap->is_offered = true;
			taps[count++] = tap;
		}
	}
	for (size_t i = 0; i < enums.count; i++) {
		enum_taps[i].description = descriptions[i];
		taps[i] = &enum_taps[i];
	}
	if (count > enums.count)
		taps_subscribe(taps, count);
	SYS(SYS_munmap, enum_taps, size);
}

void tracepoints_offer(void)
{
	visit_sites(forget_offer);
	FOR_PLANNED_MODULES(module)
		if (site_count(module))
			offer_module(module);
	visit_sites(follow_tap);
	patch_sync_threads();
}

static void withdraw(const struct pwire_site *site, struct tap *tap)
{
	__atomic_store_n(&tap->event.record, NULL, __ATOMIC_RELAXED);
	follow_tap(site, tap);
}

void tracepoints_withdraw(void)
{
	visit_sites(withdraw);
}

/* NULL unless the adjustment is for a site that the library has bound. */
static const struct pwire_site *moved_site(const struct module *module, uint32_t index)
{
	const struct plan_adjustment *adjustment =
		PLAN_ITEMS(module->plan, struct plan_adjustment, adjustments) + index;
	const struct pwire_site *site = (const void *)(module->start + adjustment->at);

	return adjustment->kind == ADJUST_MOVED_SITE && tap_of(site) ? site : NULL;
}

void tracepoints_before_move(void)
{
	FOR_PLANNED_MODULES(module) {
		for (uint32_t i = 0; !module->is_retired && !module->is_applied &&
		                     i < module->plan->adjustments.count;
		     i++) {
			const struct pwire_site *site = moved_site(module, i);
			uint8_t on[ARCH_JUMP_SIZE], off[ARCH_JUMP_SIZE];

			if (!site || module_at((uintptr_t)site_field(&site->code)) != module)
				continue;
			site_instruction(site, true, on);
			site_instruction(site, false, off);
			patch_write(site_field(&site->code), on, sizeof(on), off, sizeof(off));
		}
	}
}

void tracepoints_after_move(void)
{
	FOR_PLANNED_MODULES(module) {
		for (uint32_t i = 0; module->has_traces && i < module->plan->adjustments.count;
		     i++) {
			const struct pwire_site *site = moved_site(module, i);

			if (site)
				site_switch(site, tap_of(site)->is_on);
		}
	}
}

#include "library/modules.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "library/copies.h"
#include "library/error.h"
#include "library/lock.h"
#include "library/markers.h"

static struct pwire_module *modules;

/* Stands for a refused site's event, until the site is bound. */
static struct pwire_event no_event;

int explain_patch(enum patch_result result, const char *name)
{
	switch (result) {
	case PATCH_DONE:
		return 0;
	case PATCH_UNREADABLE:
		return library_fail(EFAULT, "cannot switch %s: its code is not mapped", name);
	case PATCH_UNEXPECTED:
		return library_fail(EBUSY,
		                    "cannot switch %s: a debugger or another tracer has changed "
		                    "its code; remove that breakpoint or probe",
		                    name);
	default:
		return library_fail(EACCES,
		                    "cannot switch %s: a security policy forbids changing code; "
		                    "allow writable code (as by MemoryDenyWriteExecute=no or "
		                    "SELinux's execmod) and the membarrier system call",
		                    name);
	}
}

/* Returns the first failure, after trying all. */
static enum patch_result switch_sites(const struct event *event, bool on)
{
	enum patch_result result = PATCH_DONE;

	for (size_t i = 0; i < event->site_count; i++) {
		enum patch_result own = site_switch(event->sites[i], on);

		result = result ?: own;
	}
	return result;
}

int modules_switch(struct event *event, bool on)
{
	enum patch_result result = switch_sites(event, on);

	if (!result && event->site_count && !patch_sync_threads())
		result = PATCH_UNWRITABLE;
	if (result)
		switch_sites(event, event->tap.is_on);
	else
		event->tap.is_on = on;
	return explain_patch(result, event->listing.name);
}

static int add_site(struct event *event, const struct pwire_site *site)
{
	size_t count = event->site_count;

	/* The room is a power of two. */
	if ((count & (count - 1)) == 0) {
		const struct pwire_site **sites =
			reallocarray(event->sites, 2 * count ?: 1, sizeof(void *));

		if (!sites)
			return library_fail(ENOMEM, "there is no memory for %s",
			                    event->listing.name);
		event->sites = sites;
	}
	event->sites[event->site_count++] = site;
	return 0;
}

static void remove_sites(struct event *event, const struct pwire_module *module)
{
	size_t kept = 0;

	for (size_t i = 0; i < event->site_count; i++)
		if (event->sites[i] < module->sites || event->sites[i] >= module->sites_end)
			event->sites[kept++] = event->sites[i];
	event->site_count = kept;
}

static int bind_site(struct pwire_site *site)
{
	struct pwire_declaration *declaration = site_field(&site->subject);
	struct event *event;
	int error = site->is_declared ? registry_intern(&declaration->description, &event)
	                              : marker_intern(site_field(&site->subject), &event);

	error = error ?: add_site(event, site);
	if (error)
		return error;
	if (site->is_declared)
		declaration->event = &event->tap.event;
	site->event = &event->tap.event;
	return 0;
}

/* Without the lock: another copy takes its own, and a fork takes both in either order. */
static void refuse_rivals_of_copies(struct pwire_module *module)
{
	const struct pwire_declaration *last = NULL;
	bool is_refused = false;

	for (struct pwire_site *site = module->sites; site < module->sites_end; site++) {
		const struct pwire_declaration *declaration = site_field(&site->subject);

		if (!site->is_declared)
			continue;
		if (declaration != last && (is_refused = copies_check(&declaration->description)))
			library_complain();
		last = declaration;
		site->event = is_refused ? &no_event : NULL;
	}
}

static void bind_sites(struct pwire_module *module)
{
	const void *refused = NULL;

	for (struct pwire_site *site = module->sites; site < module->sites_end; site++) {
		if (site->event == &no_event) {
			site->event = NULL;
		} else if (site_field(&site->subject) != refused && bind_site(site) != 0) {
			refused = site_field(&site->subject);
			library_complain();
		}
	}
}

/* The enums go first, so that the recorder knows them when it meets their fields. */
static void offer_events(const struct pwire_module *module)
{
	size_t enum_count = module->enums_end - module->enums, count = 0;
	struct tap *enums = calloc(enum_count + 1, sizeof(*enums));
	struct tap **taps = calloc(enum_count + (module->sites_end - module->sites), sizeof(*taps));

	for (; enums && taps && count < enum_count; count++) {
		enums[count].description = module->enums[count];
		taps[count] = &enums[count];
	}
	for (struct pwire_site *site = module->sites; taps && site < module->sites_end; site++) {
		struct event *event = event_of(site->event);

		if (event && !event->tap.is_offered && event->listing.kind != PWIRE_KIND_KEY) {
			event->tap.is_offered = true;
			taps[count++] = &event->tap;
		}
	}
	if (count > enum_count)
		library_owner.runtime->subscribe(taps, count);
	free(taps);
	free(enums);
}

static void switch_on_wanted(const struct pwire_module *module)
{
	for (const struct pwire_site *site = module->sites; site < module->sites_end; site++) {
		struct event *event = event_of(site->event);

		if (!event || !(event->tap.is_on |= event->tap.event.record != NULL))
			continue;

		enum patch_result result = site_switch(site, true);

		if (result && event->tap.event.record)
			library_owner.runtime->count_failure(result);
		else if (explain_patch(result, event->listing.name))
			library_complain();
	}
}

void pwire_add_module_(struct pwire_module *module)
{
	int saved_errno = errno;

	/* Each of its files has a constructor that comes here, all on one thread. */
	if (module->is_added || module->sites == module->sites_end)
		return;
	module->is_added = true;
	refuse_rivals_of_copies(module);

	LOCKED();
	module->next = modules;
	modules = module;
	bind_sites(module);
	if (&pwire_runtime_1)
		library_owner.runtime = &pwire_runtime_1;
	if (library_owner.runtime)
		offer_events(module);
	switch_on_wanted(module);
	errno = saved_errno;
}

/* The sites stay as they are: at exit, other threads may still be running through them. */
void pwire_remove_module_(struct pwire_module *module)
{
	LOCKED();
	struct pwire_module **link = &modules;

	while (*link && *link != module)
		link = &(*link)->next;
	if (!*link)
		return;
	*link = module->next;
	for (const struct pwire_site *site = module->sites; site < module->sites_end; site++)
		if (site->event)
			remove_sites(event_of(site->event), module);
}

int pwire_key_set_(const struct pwire_description *key, int on)
{
	LOCKED();
	struct event *event;

	return registry_intern(key, &event) ?: modules_switch(event, on);
}

#include "library/probes.h"

#include <errno.h>
#include <stdlib.h>

#include "library/error.h"
#include "library/lock.h"
#include "library/modules.h"
#include "library/readers.h"

struct node {
	struct pwire_probe probe; /* first. Its `next` stays good for a thread that stands on it */
	struct node *next_retired;
};

static struct node *retired;

/* The link to that probe, or the one at the end. */
static struct pwire_probe **find(struct pwire_probe **link, any_function *function, void *data)
{
	while (*link && ((*link)->function != function || (*link)->data != data))
		link = &(*link)->next;
	return link;
}

int probes_add(struct pwire_probe **list, any_function *function, void *data, const char *name)
{
	struct pwire_probe **link = find(list, function, data);

	if (!function)
		return library_fail(EINVAL, "the probe for %s is NULL", name);
	if (*link)
		return library_fail(EEXIST, "%s has this probe with this data already", name);

	struct node *node = calloc(1, sizeof(*node));

	if (!node)
		return library_fail(ENOMEM, "there is no memory for a probe on %s", name);
	node->probe = (struct pwire_probe){ .function = function, .data = data };
	/* Release, pairs with the acquires in PWIRE_FOR_PROBES_. */
	__atomic_store_n(link, &node->probe, __ATOMIC_RELEASE);
	return 0;
}

int probes_remove(struct pwire_probe **list, any_function *function, void *data, const char *name)
{
	struct pwire_probe **link = find(list, function, data);
	struct node *node = (struct node *)*link;

	if (!node)
		return library_fail(ENOENT, "%s has no such probe with this data", name);
	__atomic_store_n(link, node->probe.next, __ATOMIC_RELEASE);
	node->next_retired = retired;
	retired = node;
	return 0;
}

int pwire_register_(const struct pwire_description *tracepoint, any_function *probe, void *data)
{
	LOCKED();
	const char *name = description_text(tracepoint);
	struct event *event;

	/* The probe comes last, so that it has never run if this fails. */
	return registry_intern(tracepoint, &event)
	               ?: (event->tap.is_on || !probe ? 0 : modules_switch(event, true))
	               ?: probes_add(&event->tap.event.probes, probe, data, name);
}

int pwire_unregister_(const struct pwire_description *tracepoint, any_function *probe, void *data)
{
	LOCKED();
	struct event *event;
	int error = registry_intern(tracepoint, &event)
	                    ?: probes_remove(&event->tap.event.probes, probe, data,
	                                     description_text(tracepoint));

	/* A site that stays on costs time and nothing else. */
	if (!error && !event->tap.event.probes && !event->tap.event.record)
		modules_switch(event, false);
	return error;
}

static struct node *take_retired(void)
{
	LOCKED();
	struct node *taken = retired;

	retired = NULL;
	return taken;
}

static void retire_again(struct node *node)
{
	LOCKED();

	node->next_retired = retired;
	retired = node;
}

int pwire_synchronize(void)
{
	struct node *node = take_retired();
	int error = readers_wait();

	for (struct node *next; node; node = next) {
		next = node->next_retired;
		if (error)
			retire_again(node);
		else
			free(node);
	}
	return error;
}

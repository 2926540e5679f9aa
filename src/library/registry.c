#include "library/registry.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "library/error.h"
#include "library/lock.h"

enum {
	BUCKETS = 1024
};

static struct event *buckets[BUCKETS];
static struct event *first, **last = &first;

static struct event **bucket_of(const char *name)
{
	size_t hash = 0;

	while (*name)
		hash = hash * 31 + (unsigned char)*name++;
	return &buckets[hash % BUCKETS];
}

/* `char *` and `char*` are one type. A format's spaces count. */
static bool is_same(const struct pwire_description *a, const struct pwire_description *b)
{
	const char *left = description_text(a), *left_end = left + a->size;
	const char *right = description_text(b), *right_end = right + b->size;

	if (memcmp(a->types, b->types, sizeof(a->types)) != 0)
		return false;
	for (; left < left_end && right < right_end; left++, right++) {
		if (a->kind == PWIRE_KIND_TRACEPOINT) {
			left += *left == ' ';
			right += *right == ' ';
		}
		if (*left != *right)
			return false;
	}
	return left == left_end && right == right_end;
}

/* `out` has room for twice the description's text. */
static void write_prototype(const struct pwire_description *description, char *out)
{
	const char *text = description_text(description), *end = text + description->size;

	*out = '\0';
	for (int i = 0; (text += strlen(text) + 1) < end; i++) {
		const char *gap = i % 2 == 0 ? ", " : out[-1] == '*' ? "" : " ";

		out = stpcpy(stpcpy(out, i ? gap : ""), text);
	}
}

static struct event *event_new(const struct pwire_description *description)
{
	size_t size = description_size(description);
	struct event *event = calloc(1, sizeof(*event) + size + 2 * description->size);

	if (!event)
		return NULL;

	char *prototype = (char *)(event + 1) + size;

	event->tap.description = memcpy(event + 1, description, size);
	write_prototype(description, prototype);
	event->listing = (struct pwire_tracepoint){ description_text(event->tap.description),
		                                    prototype, description->kind };
	return event;
}

static int refuse(const struct event *standing, struct event *rival)
{
	int error = library_fail(EEXIST,
	                         "%s is declared as (%s) and also as (%s), which is refused; "
	                         "rebuild both modules from one header",
	                         standing->listing.name, standing->listing.prototype,
	                         rival->listing.prototype);

	free(rival);
	return error;
}

int registry_intern(const struct pwire_description *description, struct event **event)
{
	const char *name = description_text(description);
	struct event **bucket = bucket_of(name), *same = NULL, *standing = NULL;

	for (struct event *known = *bucket; known; known = known->next_in_bucket) {
		if (known->listing.kind != description->kind ||
		    strcmp(known->listing.name, name) != 0)
			continue;
		if (is_same(known->tap.description, description))
			same = known;
		else if (description->kind == PWIRE_KIND_TRACEPOINT &&
		         (known->site_count || known->tap.event.probes))
			standing = known;
	}

	struct event *found = same && !standing ? same : event_new(description);

	if (!found)
		return library_fail(ENOMEM, "there is no memory for %s", name);
	if (standing)
		return refuse(standing, found);
	if (!same) {
		found->next_in_bucket = *bucket;
		*bucket = *last = found;
		last = &found->next;
	}
	*event = found;
	return 0;
}

const struct pwire_tracepoint *pwire_next_tracepoint(const struct pwire_tracepoint *previous)
{
	LOCKED();
	const struct event *event =
		previous ? ((const struct event *)((const char *)previous -
	                                           offsetof(struct event, listing)))
				   ->next
			 : first;

	while (event && !event->site_count)
		event = event->next;
	return event ? &event->listing : NULL;
}

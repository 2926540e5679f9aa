#include "library/registry.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "library/error.h"
#include "library/lock.h"

enum {
	BUCKETS = 4096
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

/* Takes the next character of a type or a name. C's `bool` is a macro for `_Bool`. */
static char take_letter(const char **text)
{
	*text += **text == ' ';
	if (strncmp(*text, "_Bool", strlen("_Bool")) != 0)
		return *(*text)++;
	*text += strlen("_B");
	return 'b';
}

/* `char *` and `char*` are one type. A format's spaces count. */
static bool is_same(const struct pwire_description *a, const struct pwire_description *b)
{
	const char *left = description_text(a), *left_end = left + a->size;
	const char *right = description_text(b), *right_end = right + b->size;

	if (memcmp(a->types, b->types, sizeof(a->types)) != 0)
		return false;
	if (a->kind != PWIRE_KIND_TRACEPOINT)
		return a->size == b->size && memcmp(left, right, a->size) == 0;
	while (left < left_end && right < right_end)
		if (take_letter(&left) != take_letter(&right))
			return false;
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
	event->tap.owner = &library_owner;
	write_prototype(description, prototype);
	event->listing = (struct pwire_tracepoint){ description_text(event->tap.description),
		                                    prototype, description->kind };
	return event;
}

int registry_refuse(const struct pwire_description *description, const char *rival)
{
	char *prototype = malloc(2 * description->size);

	if (prototype)
		write_prototype(description, prototype);

	int error = library_fail(EEXIST,
	                         "%s is declared as (%s) and also as (%s), which is refused; "
	                         "rebuild both modules from one header",
	                         description_text(description), rival, prototype ?: "?");

	free(prototype);
	return error;
}

static bool has_name_of(const struct event *event, const struct pwire_description *description)
{
	return event->listing.kind == description->kind &&
	       strcmp(event->listing.name, description_text(description)) == 0;
}

const char *registry_rival(const struct pwire_description *description)
{
	if (description->kind != PWIRE_KIND_TRACEPOINT)
		return NULL;
	for (const struct event *known = *bucket_of(description_text(description)); known;
	     known = known->next_in_bucket)
		if (has_name_of(known, description) &&
		    !is_same(known->tap.description, description) &&
		    (known->site_count || known->tap.event.probes))
			return known->listing.prototype;
	return NULL;
}

int registry_intern(const struct pwire_description *description, struct event **event)
{
	struct event **bucket = bucket_of(description_text(description)), *found = *bucket;
	const char *rival = registry_rival(description);

	if (rival)
		return registry_refuse(description, rival);
	while (found &&
	       !(has_name_of(found, description) && is_same(found->tap.description, description)))
		found = found->next_in_bucket;
	if (!found) {
		if (!(found = event_new(description)))
			return library_fail(ENOMEM, "there is no memory for %s",
			                    description_text(description));
		found->next_in_bucket = *bucket;
		/* Release, pairs with the acquire in registry_marker(). */
		__atomic_store_n(bucket, found, __ATOMIC_RELEASE);
		*last = found;
		last = &found->next;
	}
	*event = found;
	return 0;
}

struct event *registry_marker(enum pwire_kind kind, const char *name, const char *format)
{
	struct event *event = __atomic_load_n(bucket_of(name), __ATOMIC_ACQUIRE);

	while (event && (event->listing.kind != kind || strcmp(event->listing.name, name) != 0 ||
	                 strcmp(event->listing.prototype, format) != 0))
		event = event->next_in_bucket;
	return event;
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

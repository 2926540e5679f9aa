/* registry.h: the events of a process, by name. Call it under the lock. Events are never freed. */
#pragma once

#include "library/api.h"
#include "protocol/tracepoint.h"

/* How a marker takes one of its arguments. */
struct marker_argument {
	uint8_t size;      /* 0 for errno */
	int16_t precision; /* of a string */
};

struct event {
	struct tap tap; /* first, so that a struct pwire_event * leads here */
	struct pwire_tracepoint listing;
	struct event *next, *next_in_bucket;
	const struct pwire_site **sites; /* in the modules that are loaded */
	size_t site_count;
	struct marker_argument arguments[PWIRE_MAX_FIELDS];
};

static inline struct event *event_of(struct pwire_event *event)
{
	return (struct event *)event;
}

/* Finds or adds it. Fails if its name is in use with another prototype. */
int registry_intern(const struct pwire_description *description, struct event **event);

/* A marker that has been added, or NULL. It needs no lock, and is async-signal-safe. */
struct event *registry_marker(enum pwire_kind kind, const char *name, const char *format);

/* The other prototype with which its name is in use, or NULL. */
const char *registry_rival(const struct pwire_description *description);

/* Sets the message for that, and returns the negative errno. It needs no lock. */
int registry_refuse(const struct pwire_description *description, const char *rival);

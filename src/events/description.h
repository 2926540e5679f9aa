/* description.h: reads what the library's macros compile into a program. All of it is untrusted. */
#pragma once

#include "events/type.h"

/* The enums that have been described, by their type's name. */
GHashTable *enums_new(void);

/*
 * Takes one struct pwire_description and its text. Returns NULL for an enum, which is added to
 * `enums`; for a key; and with `error` set for what cannot be recorded.
 */
struct event_type *take_description(struct bytes *in, GHashTable *enums, GError **error);

/* From the subject of a site that has no declaration. */
struct event_type *take_subject(struct bytes *in, GError **error);

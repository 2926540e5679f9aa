/*
 * filter.h: conditions on typed fields, such as `size > 4096 && path ~ "*.so"`.
 * A filter is parsed once, and bound to each type that it is to judge. Errors point at the place.
 */
#pragma once

#include "events/type.h"

#define NAME_LETTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

struct filter;

/* The condition starts `offset` bytes into `text`, all of which an error quotes. */
struct filter *filter_parse(const char *text, size_t offset, GError **error);

/* A new filter for events of `type`. Fails if a field is missing or cannot be compared so. */
struct filter *filter_bind(const struct filter *parsed, const struct event_type *type,
                           GError **error);

/* The same for two types at once. The values of `second` follow PWIRE_MAX_FIELDS of `type`. */
struct filter *filter_bind_both(const struct filter *parsed, const struct event_type *type,
                                const struct event_type *second, GError **error);

/* Whether a bound filter can judge by a `second` of this type, or by none if that is NULL. */
bool filter_has_values(const struct filter *filter, const struct event_type *second);

/* Whether it tests the field `name`, or a member of that. */
bool filter_mentions(const struct filter *filter, const char *name);

/* For a bound filter, from any thread. */
bool filter_passes(const struct filter *filter, const struct value *values);

void filter_free(struct filter *filter);
DEFINE_AUTO(filter)

/* Fails with a usage error that shows `at`, a place in `text`. */
bool fail_at(GError **error, const char *text, const char *at, const char *format, ...)
	G_GNUC_PRINTF(4, 5);

/* choice.h: one -e option: GLOB [(FIELD, ...)] [if FILTER]. */
#pragma once

#include "events/filter.h"

struct choice {
	char *text, *glob;
	struct event_type
		*fields;       /* names for a USDT probe's arguments, some with types; or NULL */
	struct filter *filter; /* or NULL */
	const char *condition; /* the part of `text` that says that */
};

struct choice *choice_parse(const char *text, GError **error);
void choice_free(struct choice *choice);
DEFINE_AUTO(choice)

/* A glob with no colon may also match the provider or the name alone. */
bool choice_matches(const struct choice *choice, const char *name);

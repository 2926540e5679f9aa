/*
 * policy.h: which events are taken, and on what condition. The -e options add up; what is said
 * later, of a running session, overrules them.
 */
#pragma once

#include "events/choice.h"

/* An event's filter stays as it is while the event is switched, and the other way round. */
enum amendment {
	AMEND_ENABLE,
	AMEND_DISABLE,
	/* To the choice's, or to none. An event that it does not suit keeps its own. */
	AMEND_FILTER,
};

struct tracked_choice {
	struct choice *choice;
	enum amendment amendment; /* if it is one */
	bool has_matched, has_bound;
	GError *misfit; /* the first event that its filter did not suit */
};

struct policy {
	GArray *choices, *amendments; /* of struct tracked_choice */
	bool takes_all;               /* but USDT probes */
};

void policy_init(struct policy *policy, char **choices, bool takes_all);
void policy_clear(struct policy *policy);

/* Has `policy` take every event, with the names that `model` gives to fields. */
void policy_widen(struct policy *policy, const struct policy *model);

/* Takes `choice`. */
void policy_amend(struct policy *policy, struct choice *choice, enum amendment amendment);

/* As event_table_names(). */
bool policy_names(struct policy *policy, const char *name, const struct event_type **fields);

/*
 * Whether events of `type` are taken. Sets `*filters` as in struct event_entry, for the caller to
 * free, and appends their text to `condition` unless that is NULL.
 */
bool policy_judge(struct policy *policy, const struct event_type *type, GPtrArray **filters,
                  GString *condition);

/*
 * table.h: the types of event that a session records, each with an id and its filters.
 * One thread offers types. Any thread may call event_table_get().
 */
#pragma once

#include "events/policy.h"

struct event_entry {
	uint32_t id; /* dense, from 0 */
	struct event_type *type;
	GBytes *packed;
	GPtrArray *_Atomic filters; /* an event must pass one of them; NULL lets all through */
};

struct event_table;

/* `choices` are the -e options, which must parse. `takes_all` adds all but USDT probes. */
struct event_table *event_table_new(char **choices, bool takes_all);
void event_table_free(struct event_table *table);
DEFINE_AUTO(event_table)

/* An empty one that takes every event, and calls their fields as `table` does. */
struct event_table *event_table_new_wider(const struct event_table *table);

/* Takes `choice`, which overrules all that came before for the events that it matches. */
void event_table_amend(struct event_table *table, struct choice *choice, enum amendment amendment);

/* Whether it would take `type`. Appends what its events must satisfy to `condition`. */
bool event_table_would_take(struct event_table *table, const struct event_type *type,
                            GString *condition);

bool event_table_has_choices(const struct event_table *table);

/* Whether -e names it. If so, `*fields` is what it says of a USDT probe's arguments, or NULL. */
bool event_table_names(struct event_table *table, const char *name,
                       const struct event_type **fields);

/* Takes `type`. NULL if it is not selected. Equal types share an entry. */
const struct event_entry *event_table_offer(struct event_table *table, struct event_type *type);

/* The same for a type that -e does not choose. Takes `filter` too, which may be NULL. */
const struct event_entry *event_table_add(struct event_table *table, struct event_type *type,
                                          struct filter *filter);

/* NULL if there is none: the id may come from untrusted memory. */
const struct event_entry *event_table_get(const struct event_table *table, uint64_t id);

bool event_entry_passes(const struct event_entry *entry, const struct value *values);

/* Fails if a filter suits none of the events that its glob has matched so far. */
bool event_table_check_filters(const struct event_table *table, GError **error);

/* The globs that have matched nothing, and the names of all that was on offer. Free the lists. */
GPtrArray *event_table_missed(const struct event_table *table);
GList *event_table_names_seen(const struct event_table *table);

/* Adds sentences on what was selected in vain. */
void event_table_add_remarks(const struct event_table *table, GPtrArray *remarks);
void event_table_remark(struct event_table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* event_listing.h: the events that a program and its libraries hold, for people. */
#pragma once

#include "plan/planner.h"

struct listed_event {
	char *name, *fields;
	const char *kind;
	const struct module *module;
	uint32_t sites, skipped;
	const char *reason; /* why some of its sites cannot be traced; or NULL */
};

/*
 * A struct listed_event for each that is selected, and with no selection for USDT probes too.
 * The modules are as for planner_list(), which must have been called.
 */
GPtrArray *planner_list_events(struct planner *planner, const struct module *const *loaded,
                               size_t count);

/* Fails if a filter suits none of the events in these modules that its glob matches. */
bool planner_check_filters(struct planner *planner, const struct module *const *loaded,
                           size_t count, GError **error);

struct choice;

/* A new table with every event of every module so far. `choice` may name a USDT probe's fields. */
struct event_table *planner_all_events(struct planner *planner, const struct choice *choice);

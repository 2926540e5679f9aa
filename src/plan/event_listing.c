#include "plan/event_listing.h"

#include <string.h>

#include "plan/modules.h"

struct listing {
	GPtrArray *rows;
	GHashTable *by_key;
	const struct module *module;
};

static void free_row(void *data)
{
	struct listed_event *row = data;

	g_free(row->name);
	g_free(row->fields);
	g_free(row);
}

/* `type` is NULL for a USDT probe whose arguments cannot be read. */
static void add_site(struct listing *listing, const char *name, const struct event_type *type,
                     const char *reason)
{
	const char *kind = event_kind_name(type ? type->kind : PWIRE_KIND_USDT);
	g_autofree char *fields = type ? event_type_prototype(type) : g_strdup("");
	g_autofree char *key =
		g_strdup_printf("%u %s %s %s", listing->module->id, kind, name, fields);
	struct listed_event *row = g_hash_table_lookup(listing->by_key, key);

	if (!row) {
		row = g_new(struct listed_event, 1);
		*row = (struct listed_event){
			g_strdup(name), g_steal_pointer(&fields), kind, listing->module, 0, 0, NULL
		};
		g_ptr_array_add(listing->rows, row);
		g_hash_table_insert(listing->by_key, g_steal_pointer(&key), row);
	}
	row->sites++;
	row->skipped += reason != NULL;
	row->reason = row->reason ?: reason;
}

/* `listing` may be NULL. */
static void offer_tracepoints(struct event_table *events, const struct module_state *state,
                              struct listing *listing)
{
	g_autoptr(GArray) sites = tracepoint_sites_read(state->image);
	g_autoptr(GHashTable) enums = tracepoint_enums_read(&state->dynamic);

	for (guint i = 0; i < sites->len; i++) {
		struct event_type *type = tracepoint_site_type(
			state->image, &g_array_index(sites, struct tracepoint_site, i), enums);
		const struct event_entry *entry = type ? event_table_offer(events, type) : NULL;

		if (entry && listing)
			add_site(listing, entry->type->name, entry->type, NULL);
	}
}

static void list_usdt(struct listing *listing, const GArray *probes)
{
	for (guint i = 0; probes && i < probes->len; i++) {
		const struct usdt_probe *probe = usdt_at(probes, i);

		add_site(listing, probe->name, probe->entry ? probe->entry->type : NULL,
		         probe->reason);
	}
}

/* Finding room for them takes a survey of all the module's code, which only -e asks for. */
static void list_unselected_usdt(struct listing *listing, const struct module_state *state)
{
	struct event_table *all = event_table_new((char *[]){ "*", NULL }, false);
	g_autoptr(GArray) probes = usdt_select(&state->dynamic, all);

	list_usdt(listing, probes);
	event_table_free(all);
}

static int compare_rows(const void *left, const void *right)
{
	const struct listed_event *a = *(void *const *)left, *b = *(void *const *)right;

	return (int)(a->module->id - b->module->id) ?: strcmp(a->name, b->name);
}

GPtrArray *planner_list_events(struct planner *planner, const struct module *const *loaded,
                               size_t count)
{
	g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct listing listing = { g_ptr_array_new_with_free_func(free_row), by_key, NULL };

	for (size_t i = 0; i < count; i++) {
		listing.module = loaded[i];
		offer_tracepoints(planner->events, state_of(loaded[i]), &listing);
		if (planner->selector->selects_all)
			list_unselected_usdt(&listing, state_of(loaded[i]));
		else
			list_usdt(&listing, state_of(loaded[i])->usdt);
	}
	g_ptr_array_sort(listing.rows, compare_rows);
	return listing.rows;
}

/* Without a survey. */
static void offer_all(struct event_table *events, const struct module_state *state)
{
	G_GNUC_UNUSED g_autoptr(GArray) probes = usdt_select(&state->dynamic, events);

	offer_tracepoints(events, state, NULL);
}

struct event_table *planner_all_events(struct planner *planner, const struct choice *choice)
{
	struct event_table *all = event_table_new_wider(planner->events);

	if (choice->fields)
		event_table_amend(all, choice_parse(choice->text, NULL), AMEND_ENABLE);
	for (guint i = 0; i < planner->modules->len; i++) {
		const struct module_state *state = planner->modules->pdata[i];

		if (!state->is_off_limits)
			offer_all(all, state);
	}
	return all;
}

bool planner_check_filters(struct planner *planner, const struct module *const *loaded,
                           size_t count, GError **error)
{
	for (size_t i = 0; i < count; i++)
		offer_all(planner->events, state_of(loaded[i]));
	return event_table_check_filters(planner->events, error);
}

#include "cli/kernel_listing.h"

#include "events/table.h"
#include "kernel/hooks.h"
#include "plan/event_listing.h"
#include "plan/listing.h"

static bool read_tracepoints(struct kernel_listing *listing, struct event_table *table,
                             bool takes_all, GError **error)
{
	g_auto(GStrv) names = kernel_tracepoint_names(error);
	const struct event_type *fields;

	for (char **name = names; name && *name; name++) {
		if (!event_table_names(table, *name, &fields) && !takes_all)
			continue;

		struct kernel_tracepoint *tracepoint = kernel_tracepoint_read(*name, error);

		if (!tracepoint)
			return false;
		g_ptr_array_add(listing->tracepoints, tracepoint);
	}
	return names;
}

bool kernel_listing_read(struct kernel_listing *listing, struct planner *planner,
                         const struct selection *selection, GError **error)
{
	listing->tracepoints =
		g_ptr_array_new_with_free_func((GDestroyNotify)kernel_tracepoint_free);
	if (!kernel_check(error) || !(listing->symbols = kernel_symbols_read(error)))
		return false;
	listing->functions = kernel_functions_select(listing->symbols, planner, KERNEL_EVERYTHING);
	if (!kernel_functions_check(listing->symbols, listing->functions, error))
		return false;
	kernel_foresee_methods(listing->symbols, listing->functions);
	return read_tracepoints(listing, planner_events(planner), !selection_is_narrowed(selection),
	                        error);
}

void kernel_listing_clear(struct kernel_listing *listing)
{
	g_clear_pointer(&listing->tracepoints, g_ptr_array_unref);
	g_clear_pointer(&listing->functions, g_array_unref);
	g_clear_pointer(&listing->symbols, kernel_symbols_free);
}

void kernel_listing_add_functions(const struct kernel_listing *listing, GArray *list)
{
	for (size_t i = 0; i < listing->functions->len; i++) {
		const struct kernel_function *it = kernel_function_at(listing->functions, i);
		struct listed_function listed = { &it->function, it->method, it->reason,
			                          !it->reason, true };

		g_array_append_val(list, listed);
	}
}

void kernel_listing_add_events(const struct kernel_listing *listing, GPtrArray *events)
{
	for (size_t i = 0; i < listing->tracepoints->len; i++) {
		const struct kernel_tracepoint *tracepoint = listing->tracepoints->pdata[i];
		struct listed_event event = {
			.name = g_strdup(tracepoint->type->name),
			.fields = event_type_prototype(tracepoint->type),
			.kind = event_kind_name(tracepoint->type->kind),
			.module = g_hash_table_lookup(listing->symbols->modules, KERNEL_MODULE),
			.sites = 1,
		};

		g_ptr_array_add(events, g_memdup2(&event, sizeof(event)));
	}
}

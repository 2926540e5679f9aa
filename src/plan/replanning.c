#include "plan/replanning.h"

#include "plan/modules.h"

struct selection selection_copy(const struct selection *selection)
{
	static char *none[] = { NULL };
	struct selection copy = *selection;

	/* Spelled out, so that a change to one part cannot alter what the others mean. */
	copy.all_functions |= !selection_is_narrowed(selection);
	copy.events = none; /* The table of events has them. */
	copy.functions = g_strdupv(selection->functions);
	copy.excluded = g_strdupv(selection->excluded);
	copy.values = g_strdupv(selection->values);
	copy.measured = g_strdupv(selection->measured);
	return copy;
}

void selection_free_copy(struct selection *copy)
{
	g_strfreev(copy->functions);
	g_strfreev(copy->excluded);
	g_strfreev(copy->values);
	g_strfreev(copy->measured);
}

const struct selection *planner_selection(const struct planner *planner)
{
	return &planner->selection;
}

void planner_reselect(struct planner *planner, const struct selection *selection)
{
	struct selection old = planner->selection;

	planner->selection = selection_copy(selection);
	selection_free_copy(&old);
	g_ptr_array_add(planner->old_selectors, planner->selector);
	planner->selector = selector_new(&planner->selection);
	planner->traces_heap = planner->selection.heap;
	function_table_recognise(planner->functions);
	for (guint i = 0; i < planner->modules->len; i++) {
		struct module_state *state = planner->modules->pdata[i];

		if (state->is_surveyed) {
			module_forget_selection(state);
			module_survey(planner, state);
		}
	}
	g_array_unref(planner_list_programs(planner)); /* The globs meet the library calls here. */
}

void planner_pause(struct planner *planner, bool is_paused)
{
	planner->selection.is_paused = is_paused;
}

struct planner *planner_sibling(struct planner *planner, const struct selection *selection)
{
	struct planner *sibling = planner_new(selection);

	for (guint i = 0; i < planner->modules->len; i++)
		module_borrow(sibling, planner->modules->pdata[i]);
	for (guint i = 0; i < planner->modules->len; i++) {
		const GPtrArray *company = state_of(planner->modules->pdata[i])->company;

		for (guint j = 0; j < company->len; j++) {
			const struct module *module = company->pdata[j];

			g_ptr_array_add(state_of(sibling->modules->pdata[i])->company,
			                sibling->modules->pdata[module->id]);
		}
	}
	return sibling;
}

bool planner_has_programs(const struct planner *planner)
{
	return planner->plan_count;
}

bool planner_is_program(const struct module *module)
{
	return state_of(module)->is_program;
}

GArray *planner_list_programs(struct planner *planner)
{
	GArray *all = g_array_new(false, false, sizeof(struct listed_function));
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < planner->modules->len; i++) {
		const GPtrArray *company = state_of(planner->modules->pdata[i])->company;
		g_autoptr(GArray) list = planner_list(
			planner, (const struct module *const *)company->pdata, company->len);

		for (guint j = 0; j < list->len; j++) {
			const struct listed_function *listed =
				&g_array_index(list, struct listed_function, j);

			if (g_hash_table_add(seen, (void *)listed->function))
				g_array_append_vals(all, listed, 1);
		}
	}
	return all;
}

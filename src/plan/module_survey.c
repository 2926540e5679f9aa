/* module_survey.c: decides how closely to look at a module, and has that much surveyed. */
#include "base/lock.h"
#include "binary/demangle.h"
#include "plan/modules.h"

/* Whether a glob without wildcards selects one of a system library's functions. */
static bool has_named_function(struct selector *selector, const struct module_state *state)
{
	if (!selector->has_literals)
		return false;
	if (selector_points_into(selector, &state->module))
		return true;

	uint32_t count = dynamic_symbol_count(&state->dynamic);
	struct dynamic_symbol symbol;

	for (uint32_t i = 0; i < count && dynamic_symbol_at(&state->dynamic, i, &symbol); i++) {
		struct verdict verdict = { 0 };

		if (symbol.is_defined && symbol.type == STT_FUNC)
			selector_judge(selector, &state->module, symbol.name, REACH_EXPORTED,
			               &verdict);
		if (verdict_selects(&verdict))
			return true;
	}
	return false;
}

static struct survey *survey_all(struct module_state *state, const struct survey_request *request)
{
	const char *name = state->module.name;

	state->symbols = state->symbols ?: symbols_read(state->image);
	if (state->is_traced)
		state->imports = state->imports ?: imports_read(&state->dynamic);

	struct code_map *map = code_map_of_image(state->image, state->symbols, state->imports);

	if (!map) {
		state->note = g_strdup_printf("%s is not traced: its code spans over 1 GB", name);
		return NULL;
	}
	if (map->foreign_language)
		state->note =
			g_strdup_printf("%s code in %s is left alone: its runtime finds frames "
		                        "by their return addresses",
		                        map->foreign_language, name);
	return survey_image(request, map);
}

/* Why some calls of its allocator may go unseen, or NULL. */
static char *explain_unseen_calls(struct module_state *state)
{
	const struct allocators *allocators = state->allocators;
	const char *module = state->module.name, *symbol = allocators_unhooked(allocators);

	if (symbol || allocators->is_sanitizer) {
		g_autofree char *name = symbol ? demangle(symbol, NAME_SHORT) : NULL;

		return g_strdup_printf("%s in %s cannot be hooked, so its calls are missing",
		                       name ?: "the sanitizer's allocator", module);
	}
	if (allocators->is_programs_own &&
	    (symbol = allocators_inlined(allocators, module_sources(state))))
		return g_strdup_printf("%s in %s may be inlined, so some calls may be missing",
		                       symbol, module);
	return NULL;
}

static void mention_unseen_calls(struct module_state *state)
{
	g_autofree char *why = state->allocators ? explain_unseen_calls(state) : NULL;

	if (!why)
		return;
	state->allocators->plan_flags |= PLAN_MISSES_ALLOCATOR;
	g_free(state->note);
	state->note = g_strconcat(why, " and frees are not checked", NULL);
}

void module_survey(struct planner *planner, struct module_state *state)
{
	if (state->is_surveyed)
		return;
	state->is_surveyed = true;
	state->is_traced =
		!state->is_off_limits && (selector_opens(planner->selector, &state->module) ||
	                                  state->is_program || !state->is_system);
	if (!state->is_off_limits)
		state->usdt = usdt_select(&state->dynamic, planner->events);
	for (guint i = 0; state->usdt && i < state->usdt->len; i++)
		usdt_at(state->usdt, i)->wants_stack =
			planner_wants_stack_at(planner, usdt_at(state->usdt, i)->name);
	/* To name the frames of stacks. */
	if (planner->traces_heap || planner->selection.stacks)
		state->symbols = state->symbols ?: symbols_read(state->image);
	if (planner->traces_heap) {
		state->is_traced &= !selector_is_empty(planner->selector);
		state->allocators = allocators_find(&state->dynamic);
	}

	struct survey_request request = { planner->functions, planner->selector, &state->module,
		                          &state->dynamic,    !state->is_traced, state->allocators,
		                          state->usdt };
	struct survey *survey = NULL;

	if (state->is_traced || state->usdt ||
	    (!state->is_off_limits && has_named_function(planner->selector, state)))
		survey = survey_all(state, &request);
	if (!survey)
		survey_standing_patches(&request, state->standing);
	/* The whole module has room for a jump that a function alone may lack. */
	if (!survey && allocators_unhooked(state->allocators) &&
	    (survey = survey_all(state, &request)))
		g_ptr_array_set_size(state->standing, 0);
	mention_unseen_calls(state);

	LOCKED(&planner->lock);

	g_clear_pointer(&state->survey, survey_free);
	state->survey = survey;
}

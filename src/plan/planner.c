#include "plan/planner.h"

#include <string.h>

#include "base/error.h"
#include "plan/modules.h"
#include "plan/replanning.h"

struct planner *planner_new(const struct selection *selection)
{
	struct planner *planner = g_new0(struct planner, 1);

	planner->selection = selection_copy(selection);
	planner->selector = selector_new(selection);
	planner->old_selectors = g_ptr_array_new_with_free_func((GDestroyNotify)selector_free);
	planner->functions = function_table_new();
	planner->events = event_table_new(selection->events, !selection_is_narrowed(selection));
	planner->by_file = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
	                                         (GDestroyNotify)g_bytes_unref, NULL);
	planner->modules = g_ptr_array_new_with_free_func((GDestroyNotify)module_state_free);
	planner->other_symbols = g_ptr_array_new();
	planner->next_location = 1;
	planner->traces_heap = selection->heap;
	return planner;
}

void planner_free(struct planner *planner)
{
	if (!planner)
		return;
	g_ptr_array_unref(planner->modules);
	g_hash_table_unref(planner->by_file);
	g_ptr_array_unref(planner->other_symbols);
	function_table_free(planner->functions);
	event_table_free(planner->events);
	selector_free(planner->selector);
	g_ptr_array_unref(planner->old_selectors);
	selection_free_copy(&planner->selection);
	g_free(planner);
}

static bool has_libunwind(const struct module_state *state)
{
	const GArray *symbols = state->symbols ? state->symbols->list : NULL;
	struct dynamic_symbol symbol;

	for (guint i = 0; symbols && i < symbols->len; i++)
		if (strcmp(g_array_index(symbols, struct symbol, i).name, ARCH_LIBUNWIND_SYMBOL) ==
		    0)
			return true;
	return dynamic_lookup(&state->dynamic, ARCH_LIBUNWIND_SYMBOL, &symbol) && symbol.is_defined;
}

static void count_functions(struct module_plan *plan, const struct survey *survey,
                            const GPtrArray *calls)
{
	for (guint i = 0; i < survey->map->regions->len; i++) {
		const struct target *target = &survey->targets[i];

		plan->found += target->function != NULL;
		plan->traced += target->is_selected && target_is_patched(target);
		plan->skipped += target->is_selected && !target_is_patched(target);
	}
	for (guint i = 0; i < calls->len; i++) {
		const struct library_call *call = calls->pdata[i];

		plan->found += call != NULL;
		plan->traced += call && call->is_selected;
	}
}

static bool is_same_plan(const struct kept_plan *a, const struct kept_plan *b)
{
	return a->edition == b->edition && a->plan.plan->size == b->plan.plan->size &&
	       memcmp(a->plan.plan, b->plan.plan, a->plan.plan->size) == 0;
}

static uint32_t raise_to(uint32_t *most, uint32_t count)
{
	uint32_t rise = count - MIN(count, *most);

	*most += rise;
	return rise;
}

/* `plan` has its counts. A process can then go back to the stubs of an equal, earlier plan. */
static struct module_plan *finish_plan(struct planner *planner, struct module_state *state,
                                       struct builder *builder, struct module_plan plan)
{
	plan.plan = builder_finish(builder, state->first_location,
	                           (has_libunwind(state) ? PLAN_HAS_LIBUNWIND : 0) |
	                                   (state->allocators ? state->allocators->plan_flags : 0));

	struct kept_plan draft = { plan, plan.traced ? planner->selection.edition : 0 };
	for (guint i = 0; i < state->all_plans->len; i++) {
		struct kept_plan *earlier = state->all_plans->pdata[i];

		if (is_same_plan(earlier, &draft)) {
			g_free((void *)plan.plan);
			return &earlier->plan;
		}
	}
	draft.plan.id = planner->plan_count++;
	draft.plan.found = raise_to(&state->found, plan.found);
	draft.plan.traced = raise_to(&state->traced, plan.traced);
	draft.plan.skipped = raise_to(&state->skipped, plan.skipped);
	draft.plan.note = g_intern_string(state->note);

	struct kept_plan *kept = g_memdup2(&draft, sizeof(draft));
	g_ptr_array_add(state->all_plans, kept);
	return &kept->plan;
}

static struct module_plan *make_plan(struct planner *planner, struct module_state *state,
                                     const GPtrArray *calls)
{
	struct module_plan plan = { 0 };
	AUTO(builder) builder = builder_new(planner, state->image);

	if (state->survey) {
		write_stubs(builder, state->survey,
		            (const struct library_call *const *)calls->pdata);
		count_functions(&plan, state->survey, calls);
	}
	for (guint i = 0; i < state->standing->len; i++)
		write_stubs(builder, state->standing->pdata[i], NULL);
	return finish_plan(planner, state, builder, plan);
}

static struct module_plan *make_paused_plan(struct planner *planner, struct module_state *state)
{
	AUTO(builder) builder = builder_new(planner, state->image);
	g_autoptr(GPtrArray) standing = g_ptr_array_new_with_free_func((GDestroyNotify)survey_free);
	struct survey_request request = { .functions = planner->functions,
		                          .selector = planner->selector,
		                          .module = &state->module,
		                          .dynamic = &state->dynamic };

	function_table_recognise(planner->functions);
	survey_standing_patches(&request, standing);
	for (guint i = 0; i < standing->len; i++)
		write_stubs(builder, standing->pdata[i], NULL);
	if (state->survey && !standing->len)
		describe_callers(builder, state->survey);
	return finish_plan(planner, state, builder, (struct module_plan){ 0 });
}

static struct module_plan *plan_for_imports(struct planner *planner, struct module_state *state,
                                            const GPtrArray *calls)
{
	g_autoptr(GBytes) key = g_bytes_new(calls->pdata, calls->len * sizeof(*calls->pdata));
	struct module_plan *plan = g_hash_table_lookup(state->plans, key);

	if (!plan) {
		plan = make_plan(planner, state, calls);
		g_hash_table_insert(state->plans, g_steal_pointer(&key), plan);
	}
	return plan;
}

static void join_company(const struct module *program, const struct module *module)
{
	GPtrArray *company = state_of(program)->company;

	if (!g_ptr_array_find(company, module, NULL))
		g_ptr_array_add(company, (void *)module);
}

const struct module_plan *planner_plan(struct planner *planner, const struct module *const *loaded,
                                       size_t count, size_t index, GError **error)
{
	if (index >= count || !loaded[index]) {
		fail(error, ERROR_FAILED, "cannot plan for a module that could not be read");
		return NULL;
	}

	struct module_state *state = state_of(loaded[index]);
	g_autoptr(GBytes) process = g_bytes_new(loaded, count * sizeof(*loaded));
	struct module_plan *plan = g_hash_table_lookup(state->plans_by_process, process);

	if (loaded[0]) {
		join_company(loaded[0], loaded[0]);
		join_company(loaded[0], loaded[index]);
	}
	if (planner->selection.is_paused && state->paused_plan)
		return state->paused_plan;
	if (!plan || planner->selection.is_paused) {
		g_autoptr(GPtrArray) calls = resolve_imports(planner, loaded, count, index);

		if (planner->selection.is_paused)
			return state->paused_plan = make_paused_plan(planner, state);
		plan = plan_for_imports(planner, state, calls);
		if (calls->len)
			g_hash_table_insert(state->plans_by_process, g_steal_pointer(&process),
			                    plan);
	}
	return plan;
}

void planner_prepare(struct planner *planner, const struct module *module, bool is_program)
{
	state_of(module)->is_program |= is_program;
	module_survey(planner, state_of(module));
}

struct event_table *planner_events(struct planner *planner)
{
	return planner->events;
}

bool planner_traces_heap(const struct planner *planner)
{
	return planner->traces_heap;
}

bool planner_judge(struct planner *planner, const struct module *module, const char *symbol,
                   struct verdict *verdict)
{
	g_ptr_array_add(planner->other_symbols, (char *)symbol);
	selector_judge(planner->selector, module, symbol, REACH_ALL, verdict);
	return planner->selector->selects_all;
}

bool planner_wants_stack_at(struct planner *planner, const char *event)
{
	bool is_named = false;

	for (guint i = 0; i < planner->selector->globs->len; i++) {
		struct glob *glob = &g_array_index(planner->selector->globs, struct glob, i);

		if (glob->role == GLOB_STACK &&
		    choice_matches(&(struct choice){ .glob = glob->text }, event))
			is_named = glob->has_matched = true;
	}
	return is_named;
}

const struct function *planner_function(struct planner *planner, uint64_t id)
{
	return function_table_get(planner->functions, id);
}

struct function_source planner_source(const struct function *function)
{
	struct module_state *state = state_of(function->module);

	if (!state->symbols || !function->address)
		return (struct function_source){ 0 };

	const struct sources *sources = module_sources(state);
	const struct source *source = sources_folded(sources, function->address, function->symbol)
	                                      ?: sources_at(sources, function->address);

	if (!source)
		return (struct function_source){ 0 };
	return (struct function_source){ source->file, source->line, source->inlined };
}

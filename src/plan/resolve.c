/* resolve.c: finds the library that each import leads to, as the loader will. */
#include "plan/modules.h"

static bool is_traced_inside(const struct module_state *state, uint64_t address)
{
	uint32_t index = state->survey ? code_map_find(state->survey->map, address) : NO_REGION;

	return index != NO_REGION && state->survey->targets[index].is_selected &&
	       target_is_patched(&state->survey->targets[index]);
}

static struct library_call *library_call_new(struct planner *planner, struct module_state *library,
                                             const struct dynamic_symbol *symbol)
{
	struct verdict verdict = { 0 };
	bool is_indirect = symbol->type == STT_GNU_IFUNC;

	if (library->is_off_limits || (symbol->type != STT_FUNC && !is_indirect) ||
	    (library->is_traced && !is_indirect) || is_traced_inside(library, symbol->address))
		return NULL;
	selector_judge(planner->selector, &library->module, symbol->name, REACH_ALL, &verdict);
	/*
	 * What an indirect function resolves to has another name, so only its calls can be named.
	 */
	if ((library->is_traced || planner->selector->no_libcalls) && !verdict.named_as)
		return NULL;

	struct library_call *call = g_new(struct library_call, 1);
	struct function function = {
		.module = &library->module,
		.symbol = symbol->name,
	};

	verdict_apply(&verdict, &function);
	call->function = function_table_add(planner->functions, function, 0);
	call->is_selected = verdict_selects(&verdict);
	return call;
}

static struct library_call *library_call_to(struct planner *planner, struct module_state *library,
                                            const struct dynamic_symbol *symbol)
{
	void *call;

	if (!g_hash_table_lookup_extended(library->calls, symbol->name, NULL, &call)) {
		module_survey(planner, library);
		call = library_call_new(planner, library, symbol);
		g_hash_table_insert(library->calls, (char *)symbol->name, call);
	}
	return call;
}

static struct library_call *resolve(struct planner *planner, const struct module *const *loaded,
                                    size_t count, const struct import *import)
{
	struct dynamic_symbol symbol;

	for (size_t i = 0; i < count; i++) {
		if (!loaded[i] ||
		    !dynamic_lookup(&state_of(loaded[i])->dynamic, import->name, &symbol))
			continue;
		if (symbol.is_defined)
			return library_call_to(planner, state_of(loaded[i]), &symbol);
		/* A GOT slot gets the executable's PLT entry, where the call is counted. */
		if (!import->is_plt_slot)
			break;
	}
	return NULL;
}

GPtrArray *resolve_imports(struct planner *planner, const struct module *const *loaded,
                           size_t count, size_t index)
{
	struct module_state *state = state_of(loaded[index]);
	GPtrArray *calls = g_ptr_array_new();

	if (loaded[0])
		state_of(loaded[0])->is_program = true;
	module_survey(planner, state);
	if (!state->survey || !state->imports)
		return calls;

	const GArray *uses = state->survey->map->uses;
	g_autofree bool *is_resolved = g_new0(bool, state->imports->list->len);

	g_ptr_array_set_size(calls, state->imports->list->len);
	for (guint i = 0; i < uses->len; i++) {
		uint32_t used = g_array_index(uses, struct import_use, i).import;
		const struct import *import = import_at(state->imports, used);

		if (!is_resolved[used] && !import->is_profiler)
			calls->pdata[used] = resolve(planner, loaded, count, import);
		is_resolved[used] = true;
	}
	return calls;
}

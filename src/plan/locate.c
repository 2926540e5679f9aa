/* locate.c: names the function around a return address, in modules that were never surveyed too. */
#include <stdlib.h>

#include "base/lock.h"
#include "binary/lines.h"
#include "plan/modules.h"
#include "plan/special.h"

static int compare_with_module(const void *key, const void *item)
{
	uint64_t location = *(const uint64_t *)key;
	const struct module_state *state = *(struct module_state *const *)item;

	return location < state->first_location
	               ? -1
	               : location - state->first_location >= state->location_count;
}

/* Code that is no function of its own, or one that nobody has asked about yet. */
static const struct function *remember(struct planner *planner, struct module_state *state,
                                       struct function function)
{
	void *key = GSIZE_TO_POINTER(function.address);
	const struct function *known = g_hash_table_lookup(state->located, key);

	if (known)
		return known;
	function.module = &state->module;
	if (!function.symbol && !state->survey && !state->symbols)
		function.symbol = exported_name_at(state->image, function.address);
	known = function_table_add(planner->functions, function,
	                           function.address - state->image->start);
	g_hash_table_insert(state->located, key, (void *)known);
	return known;
}

static const struct function *locate_in_survey(struct planner *planner, struct module_state *state,
                                               uint64_t address)
{
	const struct survey *survey = state->survey;
	uint32_t index = code_map_find(survey->map, address);

	if (index == NO_REGION)
		return NULL;

	const struct region *region = region_at(survey->map, index);
	struct function fragment = {
		.symbol = region->name_count ? region->names->name : NULL,
		.address = region->start,
		.size = region->end - region->start,
	};

	if (region->kind != REGION_FRAGMENT)
		return survey->targets[index].function;
	if (region->parent != NO_REGION && survey->targets[region->parent].function) {
		const struct function *parent = survey->targets[region->parent].function;

		fragment.family = parent->family;
		fragment.symbol = fragment.symbol ?: parent->symbol;
	}
	return remember(planner, state, fragment);
}

static const struct function *locate_in(struct planner *planner, struct module_state *state,
                                        uint64_t address)
{
	struct fde fde;

	if (state->survey)
		return locate_in_survey(planner, state, address);

	const struct symbol *symbol =
		state->symbols ? symbols_function_before(state->symbols, address) : NULL;

	if (symbol && address - symbol->address < symbol->size)
		return remember(planner, state,
		                (struct function){ .symbol = symbol->name,
		                                   .address = symbol->address,
		                                   .size = symbol->size });
	if (!eh_frame_find(&state->image->frames, address, &fde))
		return NULL;
	return remember(planner, state,
	                (struct function){ .address = fde.start, .size = fde.end - fde.start });
}

const struct function *planner_locate(struct planner *planner, uint64_t location, uint64_t *offset)
{
	LOCKED(&planner->lock);
	GPtrArray *modules = planner->modules;
	struct module_state **found = modules->len
	                                      ? bsearch(&location, modules->pdata, modules->len,
	                                                sizeof(*found), compare_with_module)
	                                      : NULL;

	if (!found)
		return NULL;

	uint64_t address = (*found)->image->start + (location - (*found)->first_location);
	/* The call is before its return address, which may be past the end of the function. */
	const struct function *function = locate_in(planner, *found, address - 1);

	if (function)
		*offset = address - function->address;
	return function;
}

struct line_visit {
	const uint64_t *locations;
	line_visitor *visit;
	void *data;
};

static void pass_frame(size_t index, const struct source_frame *frame, void *data)
{
	const struct line_visit *visit = data;

	visit->visit(visit->locations[index], frame, visit->data);
}

/* Unpacking libc's debug information takes longer than most recordings, and tells nobody much. */
static bool has_useful_lines(const struct module_state *state)
{
	return state->symbols && !state->is_off_limits && !g_str_equal(state->module.name, LIBC);
}

void planner_visit_lines(struct planner *planner, const GArray *locations, line_visitor *visit,
                         void *data)
{
	guint next = 0;

	for (guint i = 0; i < planner->modules->len; i++) {
		struct module_state *state = planner->modules->pdata[i];
		g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(uint64_t));
		g_autoptr(GArray) named = g_array_new(FALSE, FALSE, sizeof(uint64_t));

		for (; next < locations->len; next++) {
			uint64_t location = g_array_index(locations, uint64_t, next), offset;
			uint64_t call =
				state->image->start + (location - state->first_location) - 1;

			if (location >= state->first_location + state->location_count)
				break;
			if (has_useful_lines(state) && planner_locate(planner, location, &offset)) {
				g_array_append_val(calls, call);
				g_array_append_val(named, location);
			}
		}
		if (calls->len)
			lines_visit(state->symbols->debug ?: state->image,
			            &g_array_index(calls, uint64_t, 0), calls->len, pass_frame,
			            &(struct line_visit){ &g_array_index(named, uint64_t, 0), visit,
			                                  data });
	}
}

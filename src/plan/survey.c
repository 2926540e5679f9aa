#include "plan/survey.h"

#include <string.h>

#include "plan/special.h"

enum {
	/* How long a chain of tail calls between functions that cannot be patched is followed. */
	MAX_EXPOSURE_ROUNDS = 16
};

static struct survey *survey_new(struct code_map *map)
{
	struct survey *survey = g_new(struct survey, 1);

	*survey = (struct survey){ map, g_new0(struct target, map->regions->len), NULL };
	return survey;
}

void survey_free(struct survey *survey)
{
	code_map_free(survey->map);
	g_free(survey->targets);
	g_free(survey);
}

static bool has_name(const struct region *region, bool (*is_special)(const char *))
{
	for (uint32_t i = 0; i < region->name_count; i++)
		if (is_special(region->names[i].name))
			return true;
	return false;
}

static const char *reason_to_leave(const struct region *region)
{
	if (region->is_foreign)
		return "its language's runtime finds frames by their return addresses";
	if (has_name(region, is_sanitizer_runtime))
		return "it belongs to a sanitizer's runtime";
	return NULL;
}

static bool awaits_site(const struct target *target)
{
	return (target->is_selected || target->is_guarded || target->hook || target->allocator) &&
	       !target_is_patched(target) && !target->site.reason;
}

static void find_sites(struct survey *survey)
{
	g_autoptr(GArray) left = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	for (uint32_t i = 0; i < survey->map->regions->len; i++) {
		struct target *target = &survey->targets[i];

		if (!awaits_site(target))
			continue;
		target->site.reason = reason_to_leave(region_at(survey->map, i));
		if (!target->site.reason && !site_find(survey->map, i, &target->site))
			g_array_append_val(left, i);
	}
	for (guint i = 0; i < left->len; i++) {
		uint32_t index = g_array_index(left, uint32_t, i);

		site_find_with_island(survey->map, index, &survey->targets[index].site);
	}
	for (uint32_t i = 0; i < survey->map->regions->len; i++)
		if (survey->targets[i].allocator)
			survey->targets[i].allocator->is_hooked =
				target_is_patched(&survey->targets[i]);
}

static bool expose_caller(struct survey *survey, uint32_t from, uint64_t to)
{
	uint32_t callee = code_map_find(survey->map, to);
	uint32_t parent = region_at(survey->map, from)->parent;
	struct target *caller = &survey->targets[parent == NO_REGION ? from : parent];

	if (callee == NO_REGION || !caller->function || caller->is_exposed)
		return false;

	const struct region *region = region_at(survey->map, callee);
	const struct target *target = &survey->targets[callee];
	bool passes_guard = target_is_patched(target) && to <= target->site.start;

	if (passes_guard || !(target->is_exposed || region->is_exposed) ||
	    region->parent != NO_REGION)
		return false;
	return caller->is_exposed = caller->is_guarded = true;
}

/* Where no guard can give a function its return address back, its tail-callers must keep it. */
static bool expose_tail_callers(struct survey *survey)
{
	const struct code_map *map = survey->map;
	bool has_changed = false;

	for (guint i = 0; i < map->edges->len; i++) {
		const struct edge *edge = &g_array_index(map->edges, struct edge, i);

		if (!edge->is_guess && edge->to != region_at(map, edge->from)->end)
			has_changed |= expose_caller(survey, edge->from, edge->to);
	}
	return has_changed;
}

static bool find_standing_patch(const struct survey_request *request,
                                const struct standing_patch *patch, struct dynamic_symbol *symbol)
{
	bool is_optional = patch->entry == HOOK_WAIT4 || patch->entry == HOOK_WAITID;

	return (!is_optional || request->selector->hears_deaths) &&
	       g_strcmp0(request->dynamic->soname, patch->library) == 0 &&
	       dynamic_lookup(request->dynamic, patch->function, symbol) && symbol->is_defined;
}

static void apply_standing_patch(struct target *target, const struct standing_patch *patch)
{
	if (patch->entry == ENTRY_EXPOSED_PROBE)
		target->is_exposed = target->is_guarded = true;
	else
		target->hook = patch->entry;
}

static void add_standing_patches(const struct survey_request *request, struct survey *survey)
{
	struct dynamic_symbol symbol;

	for (const struct standing_patch *patch = standing_patches; patch->library; patch++) {
		uint32_t index = find_standing_patch(request, patch, &symbol)
		                         ? code_map_find(survey->map, symbol.address)
		                         : NO_REGION;

		if (index != NO_REGION && survey->targets[index].function)
			apply_standing_patch(&survey->targets[index], patch);
	}
}

static void find_usdt_sites(struct survey *survey, GArray *probes)
{
	survey->usdt = probes;
	for (guint i = 0; probes && i < probes->len; i++) {
		struct usdt_probe *probe = usdt_at(probes, i);

		probe->region = code_map_find(survey->map, probe->address);
		if (probe->region == NO_REGION)
			probe->reason = "its note does not point into code";
		if (!probe->reason)
			probe->reason = reason_to_leave(region_at(survey->map, probe->region));
		if (!probe->reason)
			usdt_find_room(survey->map, probes, i,
			               &survey->targets[probe->region].site);
	}
}

static void honour_section(const struct region *region, struct target *target)
{
	if (region->role == SECTION_PLAIN)
		return;
	/* One that stays selected is listed with its reason, but could then get no guard. */
	if (region->role == SECTION_LIBRARY || region->is_exposed)
		target->is_selected = target->is_named = false;
	else
		target->site.reason = "it is marked PWIRE_NOTRACE";
}

static struct allocator_entry *allocator_at(const struct survey_request *request, guint index)
{
	GArray *entries = request->allocators ? request->allocators->entries : NULL;

	return entries && index < entries->len
	               ? &g_array_index(entries, struct allocator_entry, index)
	               : NULL;
}

static void add_allocators(const struct survey_request *request, struct survey *survey)
{
	struct allocator_entry *entry;

	for (guint i = 0; (entry = allocator_at(request, i)); i++) {
		uint32_t index = code_map_find(survey->map, entry->address);

		entry->is_hooked = false;
		if (index != NO_REGION && survey->targets[index].function)
			survey->targets[index].allocator = entry;
	}
}

struct survey *survey_image(const struct survey_request *request, struct code_map *map)
{
	struct survey *survey = survey_new(map);
	bool traces_any = false;

	name_functions(request, survey);
	for (uint32_t i = 0; i < map->regions->len; i++)
		traces_any |= survey->targets[i].is_selected;
	for (uint32_t i = 0; i < map->regions->len; i++) {
		const struct region *region = region_at(map, i);
		struct target *target = &survey->targets[i];

		honour_section(region, target);
		target->is_exposed =
			target->function &&
			(region->is_exposed || has_name(region, needs_real_return_address));
		target->is_guarded = target->is_exposed && traces_any;
	}
	add_standing_patches(request, survey);
	add_allocators(request, survey);

	find_sites(survey);
	for (int i = 0; traces_any && i < MAX_EXPOSURE_ROUNDS && expose_tail_callers(survey); i++)
		find_sites(survey);
	find_usdt_sites(survey, request->usdt);
	code_map_trim(map);
	return survey;
}

/* Adds a survey of that function alone, and returns its target; or NULL. */
static struct target *survey_function(const struct survey_request *request, GPtrArray *surveys,
                                      const char *name, uint64_t address, uint64_t size)
{
	struct code_map *map = code_map_of_function(request->dynamic->image, address);
	struct function function = {
		.module = request->module, .symbol = name, .address = address, .size = size
	};

	if (!map)
		return NULL;

	struct survey *survey = survey_new(map);

	survey->targets->function = function_table_add(request->functions, function, 0);
	g_ptr_array_add(surveys, survey);
	return survey->targets;
}

void survey_standing_patches(const struct survey_request *request, GPtrArray *surveys)
{
	struct dynamic_symbol symbol;
	struct allocator_entry *entry;
	struct target *target;

	for (const struct standing_patch *patch = standing_patches; patch->library; patch++)
		if (find_standing_patch(request, patch, &symbol) &&
		    (target = survey_function(request, surveys, patch->function, symbol.address,
		                              symbol.size)))
			apply_standing_patch(target, patch);
	for (guint i = 0; (entry = allocator_at(request, i)); i++)
		if ((target = survey_function(request, surveys, entry->name, entry->address,
		                              entry->size)))
			target->allocator = entry;
	for (guint i = 0; i < surveys->len; i++) {
		struct survey *survey = surveys->pdata[i];

		find_sites(survey);
		code_map_trim(survey->map);
	}
}

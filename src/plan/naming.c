/* naming.c: turns the regions that are functions into struct function, grouped into families. */
#include <string.h>

#include "binary/demangle.h"
#include "plan/survey.h"

#define ANY_FILE UINT32_MAX

struct naming {
	const struct survey_request *request;
	struct survey *survey;
	GHashTable *families; /* from family_key() to an id, for the stems that clones have */
	GHashTable *stems;    /* the set of those stems */
};

static bool is_clone(const struct region *region)
{
	return region->name_count && region->names->name[symbol_family_length(region->names->name)];
}

static char *stem_of(const struct region *region)
{
	return g_strndup(region->names->name, symbol_family_length(region->names->name));
}

static char *family_key(const char *stem, uint32_t file)
{
	return g_strdup_printf("%u %s", file, stem);
}

/*
 * Every file that clones an inline C++ function has a static clone of it, but it is one function.
 */
static bool has_external_linkage(const char *stem)
{
	if (!g_str_has_prefix(stem, "_Z") || strstr(stem, "_GLOBAL__N"))
		return false;
	for (const char *l = stem; (l = strchr(l + 1, 'L'));)
		if (g_ascii_isdigit(l[1]))
			return false;
	return true;
}

static uint32_t family_in(const struct naming *naming, const char *stem, uint32_t file)
{
	g_autofree char *key = family_key(stem, file);

	return GPOINTER_TO_UINT(g_hash_table_lookup(naming->families, key));
}

static void found_family(struct naming *naming, const char *stem, uint32_t file, uint32_t id)
{
	g_hash_table_insert(naming->families, family_key(stem, file), GUINT_TO_POINTER(id));
}

static struct verdict judge(const struct survey_request *request, const struct region *region)
{
	struct verdict verdict = { 0 };

	for (uint32_t i = 0; i < region->name_count; i++) {
		enum reach reach = region->names[i].is_exported ? REACH_EXPORTED : REACH_HIDDEN;

		selector_judge(request->selector, request->module, region->names[i].name,
		               request->is_system ? reach : REACH_ALL, &verdict);
	}
	if (!region->name_count) {
		g_autofree char *name = NULL;

		if (request->selector->globs->len)
			name = unnamed_function(request->module,
			                        region->start - request->dynamic->image->start);
		selector_judge(request->selector, request->module, name,
		               request->is_system ? REACH_EXPORTED : REACH_ALL, &verdict);
		if (verdict.named_as)
			verdict.named_as = "";
	}
	return verdict;
}

static uint32_t add_function(struct naming *naming, uint32_t index, uint32_t family)
{
	const struct region *region = region_at(naming->survey->map, index);
	struct target *target = &naming->survey->targets[index];
	struct verdict verdict = judge(naming->request, region);
	struct function function = {
		.family = family,
		.module = naming->request->module,
		.symbol = region->name_count ? verdict.named_as ?: region->names->name : NULL,
		.address = region->start,
		.size = region->end - region->start,
		.is_part = region->name_count && symbol_is_part(region->names->name),
	};

	verdict_apply(&verdict, &function);
	target->is_selected = verdict_selects(&verdict);
	target->is_named = target->is_selected && verdict.named_as;
	target->function = function_table_add(naming->request->functions, function,
	                                      region->start - naming->survey->map->image->start);
	return target->function->family;
}

static void add_original(struct naming *naming, uint32_t index)
{
	const struct region *region = region_at(naming->survey->map, index);
	uint32_t id = add_function(naming, index, 0);

	for (uint32_t i = 0; i < region->name_count && g_hash_table_size(naming->stems); i++) {
		const struct symbol *alias = &region->names[i];
		g_autofree char *stem = g_strndup(alias->name, symbol_stem_length(alias->name));

		if (g_hash_table_contains(naming->stems, alias->name))
			found_family(naming, alias->name, alias->file, id);
		if (g_hash_table_contains(naming->stems, stem))
			found_family(naming, stem, ANY_FILE, id);
	}
}

static void add_clone(struct naming *naming, uint32_t index)
{
	const struct region *region = region_at(naming->survey->map, index);
	g_autofree char *stem = stem_of(region);
	uint32_t file = region->names->file;
	uint32_t family = family_in(naming, stem, file) ?: family_in(naming, stem, 0);

	/*
	 * Link-time optimisation renames a function and its clones, and scatters them over files.
	 */
	if (!family && strstr(region->names->name, ".lto_priv."))
		family = family_in(naming, stem, ANY_FILE);

	uint32_t id = add_function(naming, index, family);

	if (!family)
		found_family(naming, stem, has_external_linkage(stem) ? 0 : file, id);
}

void name_functions(const struct survey_request *request, struct survey *survey)
{
	g_autoptr(GHashTable) families =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GArray) clones = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	struct naming naming = { request, survey, families, stems };
	const struct code_map *map = survey->map;

	for (uint32_t i = 0; i < map->regions->len; i++) {
		if (region_at(map, i)->kind == REGION_FUNCTION && is_clone(region_at(map, i))) {
			g_hash_table_add(stems, stem_of(region_at(map, i)));
			g_array_append_val(clones, i);
		}
	}
	for (uint32_t i = 0; i < map->regions->len; i++)
		if (region_at(map, i)->kind == REGION_FUNCTION && !is_clone(region_at(map, i)))
			add_original(&naming, i);
	for (guint i = 0; i < clones->len; i++)
		add_clone(&naming, g_array_index(clones, uint32_t, i));
}

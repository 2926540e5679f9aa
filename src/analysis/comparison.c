#include "analysis/comparison.h"

#include <string.h>

#include "trace/program.h"

enum trait {
	TRAIT_NAME,
	TRAIT_PARAMETERS,
	TRAIT_MODULE,
	TRAIT_FILE,
	TRAIT_COUNT
};

struct entry {
	enum side side;
	const struct trace *trace;
	struct trace_function function;
	uint64_t figures[MAX_FIGURES];
};

struct comparison {
	GPtrArray *entries;
};

static void free_change(void *change)
{
	g_free(((struct change *)change)->name);
	g_free(change);
}

struct comparison *comparison_new(void)
{
	return g_memdup2(&(struct comparison){ g_ptr_array_new_with_free_func(g_free) },
	                 sizeof(struct comparison));
}

void comparison_free(struct comparison *comparison)
{
	g_ptr_array_unref(comparison->entries);
	g_free(comparison);
}

void comparison_add(struct comparison *comparison, enum side side, const struct trace *trace,
                    const struct trace_function *function, const uint64_t figures[MAX_FIGURES])
{
	struct entry entry = { side, trace, *function, { 0 } };

	memcpy(entry.figures, figures, sizeof(entry.figures));
	g_ptr_array_add(comparison->entries, g_memdup2(&entry, sizeof(entry)));
}

static const char *module_name(const struct entry *entry)
{
	uint32_t module = entry->function.module;

	return module == NO_MODULE ? "" : trace_module(entry->trace, module)->name;
}

/* A rebuilt program may have another name, and a library another version. */
static char *module_trait(const struct entry *entry)
{
	const char *name = module_name(entry), *suffix = strstr(name, ".so");

	if (*name && trace_module_is_program(entry->trace, entry->function.module))
		return g_strdup("");
	return suffix ? g_strndup(name, suffix - name) : g_strdup(name);
}

static char *trait_of(const struct entry *entry, enum trait trait)
{
	if (trait <= TRAIT_PARAMETERS)
		return demangle(entry->function.symbol,
		                trait == TRAIT_NAME ? NAME_SHORT : NAME_WITH_PARAMETERS);
	return trait == TRAIT_MODULE ? module_trait(entry)
	                             : g_path_get_basename(entry->function.file);
}

static struct change *add_up(const GPtrArray *entries, bool shows_parameters)
{
	struct change *change = g_new0(struct change, 1);
	const struct entry *last = entries->pdata[entries->len - 1];

	for (size_t i = 0; i < entries->len; i++) {
		const struct entry *entry = entries->pdata[i];

		change->is_in[entry->side] = true;
		for (size_t figure = 0; figure < MAX_FIGURES; figure++)
			change->figures[entry->side][figure] += entry->figures[figure];
	}
	change->name = demangle(last->function.symbol,
	                        shows_parameters ? NAME_WITH_PARAMETERS : last->trace->name_style);
	change->module = module_name(last);
	change->file = last->function.file;
	return change;
}

static bool can_split(const GPtrArray *entries, enum trait trait)
{
	size_t counts[SIDES] = { 0 };

	for (size_t i = 0; i < entries->len; i++) {
		const struct entry *entry = entries->pdata[i];

		if (trait == TRAIT_FILE && !entry->function.file)
			return false;
		counts[entry->side]++;
	}
	return trait < TRAIT_COUNT && (counts[OLD] > 1 || counts[NEW] > 1);
}

/* Groups by `trait`, and pairs or splits each group in turn. */
static void split(GPtrArray *changes, const GPtrArray *entries, enum trait trait,
                  bool is_overloaded)
{
	g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
	                                                     (GDestroyNotify)g_ptr_array_unref);
	GHashTableIter each;
	void *group;

	for (size_t i = 0; i < entries->len; i++) {
		struct entry *entry = entries->pdata[i];
		g_autofree char *key = trait_of(entry, trait);

		if (!(group = g_hash_table_lookup(groups, key)))
			g_hash_table_insert(groups, g_steal_pointer(&key),
			                    group = g_ptr_array_new());
		g_ptr_array_add(group, entry);
	}
	is_overloaded |= trait == TRAIT_PARAMETERS && g_hash_table_size(groups) > 1;
	for (g_hash_table_iter_init(&each, groups); g_hash_table_iter_next(&each, NULL, &group);) {
		if (can_split(group, trait + 1))
			split(changes, group, trait + 1, is_overloaded);
		else
			g_ptr_array_add(changes, add_up(group, is_overloaded));
	}
}

GPtrArray *comparison_changes(struct comparison *comparison)
{
	GPtrArray *changes = g_ptr_array_new_with_free_func(free_change);

	split(changes, comparison->entries, TRAIT_NAME, false);
	return changes;
}

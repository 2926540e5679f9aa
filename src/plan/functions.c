#include "plan/functions.h"

#include <inttypes.h>

#include "base/lock.h"

struct function_table {
	GMutex lock;
	GPtrArray *functions; /* by id - 1 */
	GStringChunk *names;
	/* Sets, which are NULL for as long as no function can come twice. */
	GHashTable *whole, *first_by_address, *first_by_symbol;
};

struct function_table *function_table_new(void)
{
	struct function_table *table = g_new0(struct function_table, 1);

	table->functions = g_ptr_array_new_with_free_func(g_free);
	table->names = g_string_chunk_new(4096);
	return table;
}

void function_table_free(struct function_table *table)
{
	g_ptr_array_unref(table->functions);
	g_string_chunk_free(table->names);
	g_clear_pointer(&table->whole, g_hash_table_unref);
	g_clear_pointer(&table->first_by_address, g_hash_table_unref);
	g_clear_pointer(&table->first_by_symbol, g_hash_table_unref);
	g_free(table);
}

char *unnamed_function(const struct module *module, uint64_t module_offset)
{
	return g_strdup_printf("%s+0x%" PRIx64, module->name, module_offset);
}

static guint hash_address(const void *function)
{
	return ((const struct function *)function)->address;
}

static guint hash_symbol(const void *function)
{
	return g_str_hash(((const struct function *)function)->symbol);
}

static gboolean is_same_address(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return a->module == b->module && a->address == b->address;
}

static gboolean is_same_symbol(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return a->module == b->module && g_str_equal(a->symbol, b->symbol);
}

static gboolean is_same_in_all(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return is_same_address(a, b) && is_same_symbol(a, b) && a->family == b->family &&
	       a->size == b->size && a->values == b->values && a->wants_stack == b->wants_stack &&
	       a->is_part == b->is_part && a->is_wanted == b->is_wanted && a->globs == b->globs &&
	       a->slow_ns == b->slow_ns && a->is_measured == b->is_measured &&
	       a->is_unrecorded == b->is_unrecorded;
}

static void remember(struct function_table *table, struct function *function)
{
	GHashTable *sets[] = { table->whole, table->first_by_symbol,
		               function->address ? table->first_by_address : NULL };

	for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
		if (sets[i] && !g_hash_table_contains(sets[i], function))
			g_hash_table_add(sets[i], function);
}

void function_table_recognise(struct function_table *table)
{
	LOCKED(&table->lock);

	if (table->whole)
		return;
	table->whole = g_hash_table_new(hash_symbol, is_same_in_all);
	table->first_by_address = g_hash_table_new(hash_address, is_same_address);
	table->first_by_symbol = g_hash_table_new(hash_symbol, is_same_symbol);
	for (guint i = 0; i < table->functions->len; i++)
		remember(table, table->functions->pdata[i]);
}

/* A library call has no address, and is one function with what it leads to. 0 if it is new. */
static uint32_t earlier_family(const struct function_table *table, const struct function *function)
{
	const struct function *earlier = g_hash_table_lookup(table->first_by_symbol, function);

	if (!earlier || (earlier->address && function->address))
		earlier = g_hash_table_lookup(table->first_by_address, function);
	return earlier ? earlier->family : 0;
}

const struct function *function_table_add(struct function_table *table, struct function function,
                                          uint64_t module_offset)
{
	LOCKED(&table->lock);
	g_autofree char *name =
		function.symbol ? NULL : unnamed_function(function.module, module_offset);

	function.symbol = function.symbol ?: name;
	if (table->whole) {
		function.family = function.family ?: earlier_family(table, &function);

		const struct function *same = g_hash_table_lookup(table->whole, &function);
		if (same)
			return same;
	}
	if (name)
		function.symbol = g_string_chunk_insert(table->names, name);
	function.id = table->functions->len + 1;
	function.family = function.family ?: function.id;

	struct function *kept = g_memdup2(&function, sizeof(function));
	g_ptr_array_add(table->functions, kept);
	if (table->whole)
		remember(table, kept);
	return kept;
}

const struct function *function_table_get(struct function_table *table, uint64_t id)
{
	LOCKED(&table->lock);

	return id - 1 < table->functions->len ? table->functions->pdata[id - 1] : NULL;
}

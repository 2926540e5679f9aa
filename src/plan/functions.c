#include "plan/functions.h"

#include <inttypes.h>

#include "base/lock.h"

struct function_table {
	GMutex lock;
	GPtrArray *functions; /* by id - 1 */
	GStringChunk *names;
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
	g_free(table);
}

char *unnamed_function(const struct module *module, uint64_t module_offset)
{
	return g_strdup_printf("%s+0x%" PRIx64, module->name, module_offset);
}

const struct function *function_table_add(struct function_table *table, struct function function,
                                          uint64_t module_offset)
{
	LOCKED(&table->lock);

	if (!function.symbol) {
		g_autofree char *name = unnamed_function(function.module, module_offset);

		function.symbol = g_string_chunk_insert(table->names, name);
	}
	function.id = table->functions->len + 1;
	function.family = function.family ?: function.id;
	g_ptr_array_add(table->functions, g_memdup2(&function, sizeof(function)));
	return table->functions->pdata[function.id - 1];
}

const struct function *function_table_get(struct function_table *table, uint64_t id)
{
	LOCKED(&table->lock);

	return id - 1 < table->functions->len ? table->functions->pdata[id - 1] : NULL;
}

#include "record/heap/names.h"

struct name_table name_table_new(struct trace_writer *writer, enum record_type type,
                                 const char *further)
{
	return (struct name_table){ writer, type, further,
		                    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
}

void name_table_clear(struct name_table *table)
{
	g_hash_table_unref(table->ids);
}

uint32_t name_table_id(struct name_table *table, const char *name)
{
	uint64_t count = g_hash_table_size(table->ids);
	uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(table->ids, name));

	if (known || count == TRACE_MAX_POOLS)
		return (known ?: count) - 1;
	trace_write_record(table->writer, table->type, "us", count,
	                   count == TRACE_MAX_POOLS - 1 ? table->further : name);
	g_hash_table_insert(table->ids, g_strdup(name), GUINT_TO_POINTER(count + 1));
	return count;
}

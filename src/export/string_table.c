#include "export/string_table.h"

struct string_table *string_table_new(void)
{
	struct string_table *table = g_new(struct string_table, 1);

	*table = (struct string_table){ g_ptr_array_new(),
		                        g_hash_table_new(g_str_hash, g_str_equal) };
	g_ptr_array_add(table->texts, "");
	return table;
}

void string_table_free(struct string_table *table)
{
	g_ptr_array_unref(table->texts);
	g_hash_table_unref(table->places);
	g_free(table);
}

uint32_t string_table_place(struct string_table *table, const char *text)
{
	uint32_t place = GPOINTER_TO_UINT(g_hash_table_lookup(table->places, text));

	if (!place && *text) {
		place = table->texts->len;
		g_ptr_array_add(table->texts, (char *)text);
		g_hash_table_insert(table->places, (char *)text, GUINT_TO_POINTER(place));
	}
	return place;
}

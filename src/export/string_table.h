/* string_table.h: numbers strings in the order that they are first seen. "" is always 0. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "base/auto.h"

struct string_table {
	GPtrArray *texts; /* borrowed */
	GHashTable *places;
};

struct string_table *string_table_new(void);
void string_table_free(struct string_table *table);
DEFINE_AUTO(string_table)

uint32_t string_table_place(struct string_table *table, const char *text);

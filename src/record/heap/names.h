/* names.h: gives names their ids in the trace, each with a record. For one thread at a time. */
#pragma once

#include "trace/writer.h"

struct name_table {
	struct trace_writer *writer;
	enum record_type type;
	const char *further; /* past TRACE_MAX_POOLS, all others share this name */
	GHashTable *ids;     /* to 1 + the id */
};

struct name_table name_table_new(struct trace_writer *writer, enum record_type type,
                                 const char *further);
void name_table_clear(struct name_table *table);

uint32_t name_table_id(struct name_table *table, const char *name);

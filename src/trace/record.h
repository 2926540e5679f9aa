/* record.h: takes the fields of one record, and notes any flaw. For the readers of records. */
#pragma once

#include "base/bytes.h"
#include "trace/trace.h"

struct record {
	struct trace *trace;
	struct bytes fields;
	GArray *exits;
	bool is_flawed;
};

static inline uint64_t take_below(struct record *record, uint64_t limit)
{
	uint64_t value = bytes_left(&record->fields) ? take_varint(&record->fields) : 0;

	record->is_flawed |= value >= limit || record->fields.overrun;
	return record->is_flawed ? 0 : value;
}

static inline uint64_t take_number(struct record *record)
{
	return take_below(record, UINT64_MAX);
}

static inline const char *take_string(struct record *record)
{
	struct bytes text = take_bytes(&record->fields, take_number(record));

	record->is_flawed |= text.overrun;
	if (!bytes_left(&text))
		return "";
	return g_string_chunk_insert_len(record->trace->strings, (const char *)text.at,
	                                 bytes_left(&text));
}

/* Many functions have the same file. */
static inline const char *take_shared_string(struct record *record)
{
	struct bytes text = take_bytes(&record->fields, take_number(record));
	g_autofree char *copy = g_strndup((const char *)text.at, bytes_left(&text));

	record->is_flawed |= text.overrun;
	return g_string_chunk_insert_const(record->trace->strings, copy);
}

static inline void take_new_id(struct record *record, const GArray *known, uint32_t limit)
{
	bool is_next = take_below(record, limit) == known->len;

	record->is_flawed |= !is_next;
}

static inline void define(const struct record *record, GArray *known, const void *thing)
{
	if (!record->is_flawed)
		g_array_append_vals(known, thing, 1);
}

/*
 * coding.h: an event's values as a block of a trace holds them: a varint a field, and then its
 * data. Most numbers count up or repeat, so each is stored as its distance from the one before.
 */
#pragma once

#include <string.h>

#include "base/varint.h"
#include "events/type.h"

enum {
	MAX_CODED_SIZE = (1 + PWIRE_MAX_FIELDS) * VARINT_MAX + MAX_FIELDS_SIZE
};

/* The writer and the reader of a block each start with zeros. Fields may share a place. */
struct recent_values {
	uint64_t words[64];
};

static inline uint64_t *recent_value(struct recent_values *recent, uint32_t type_id, size_t field)
{
	return &recent->words[(type_id * 5 + field) % G_N_ELEMENTS(recent->words)];
}

/* These two return the end of what they wrote. */
static inline uint8_t *put_number(uint8_t *out, uint64_t *last, uint64_t word)
{
	uint64_t step = word - *last;

	*last = word;
	return put_varint(out, zigzag(step));
}

static inline uint8_t *put_values(uint8_t *out, struct recent_values *recent, uint32_t type_id,
                                  const struct event_type *type, const struct value *values)
{
	for (size_t i = 0; i < type->field_count; i++) {
		if (type_has_data(type->fields[i].type))
			out = mempcpy(put_varint(out, values[i].word), values[i].data,
			              value_size(values[i]));
		else
			out = put_number(out, recent_value(recent, type_id, i), values[i].word);
	}
	return out;
}

/* False for nonsense. The values point into `in`. */
static inline bool take_values(struct bytes *in, struct recent_values *recent, uint32_t type_id,
                               const struct event_type *type, struct value *values)
{
	for (size_t i = 0; i < type->field_count; i++) {
		values[i].word = take_varint(in);
		if (type_has_data(type->fields[i].type))
			values[i].data = take_bytes(in, value_size(values[i])).at;
		else
			values[i].word = *recent_value(recent, type_id, i) +=
				unzigzag(values[i].word);
	}
	return !in->overrun;
}

/*
 * bytes.h: a bounds-checked cursor over untrusted little-endian data, and LEB128 varints.
 * A read past the end yields zero and sets `overrun`, so a parser checks once, when it is done.
 * Needs no library: the runtime uses it too.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	VARINT_MAX = 10
};

struct bytes {
	const uint8_t *at, *end;
	bool overrun;
};

static inline struct bytes bytes_of(const void *data, size_t size)
{
	return (struct bytes){ .at = data, .end = size ? (const uint8_t *)data + size : data };
}

static inline size_t bytes_left(const struct bytes *in)
{
	return in->end - in->at;
}

/* The next `size` bytes as a cursor of their own; an empty, overrun one if they are not there. */
static inline struct bytes take_bytes(struct bytes *in, uint64_t size)
{
	if (size > bytes_left(in)) {
		*in = (struct bytes){ .at = in->end, .end = in->end, .overrun = true };
		return *in;
	}
	struct bytes part = bytes_of(in->at, size);
	in->at = part.end;
	return part;
}

static inline uint64_t take_uint(struct bytes *in, size_t size)
{
	struct bytes part = take_bytes(in, size);
	uint64_t value = 0;

	if (part.overrun)
		return 0;
	for (size_t i = 0; i < size; i++)
		value |= (uint64_t)part.at[i] << 8 * i;
	return value;
}

/* "" if no terminated string is there. */
static inline const char *take_terminated(struct bytes *in)
{
	size_t length = 0;

	while (length < bytes_left(in) && in->at[length])
		length++;

	struct bytes text = take_bytes(in, length + 1);

	return text.overrun ? "" : (const char *)text.at;
}

static inline uint64_t take_varint(struct bytes *in)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64 && in->at < in->end; shift += 7) {
		uint8_t byte = *in->at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	in->overrun = true;
	return 0;
}

static inline int64_t take_signed_varint(struct bytes *in)
{
	const uint8_t *first = in->at;
	uint64_t value = take_varint(in);
	size_t bits = 7 * (in->at - first);

	if (bits > 0 && bits < 64 && value >> (bits - 1))
		value |= UINT64_MAX << bits;
	return (int64_t)value;
}

/* Needs room for VARINT_MAX bytes; returns the end of what it wrote. */
static inline uint8_t *put_varint(uint8_t *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*out++ = value | 0x80;
	*out++ = value;
	return out;
}

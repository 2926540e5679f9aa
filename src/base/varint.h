/* varint.h: more ways with the varints of bytes.h, for the trace's writer and reader. */
#pragma once

#include <glib.h>
#include <string.h>

#include "base/bytes.h"

/* A small difference of either sign becomes a small number. */
static inline uint64_t zigzag(uint64_t value)
{
	return value << 1 ^ -(value >> 63);
}

static inline uint64_t unzigzag(uint64_t value)
{
	return value >> 1 ^ -(value & 1);
}

/* As put_varint(), for numbers of random length: up to four bytes take no branch. */
static inline uint8_t *put_short_varint(uint8_t *out, uint64_t value)
{
	if (G_UNLIKELY(value >> 28))
		return put_varint(out, value);

	uint32_t word = (value & 0x3fff) | value >> 14 << 16;

	word += word & 0x3f803f80; /* 7 bits in each byte */

	unsigned more = (__builtin_clz(word | 1) ^ 31) / 8;

	word |= 0x80808080 & ((1U << 8 * more) - 1);
	memcpy(out, &word, sizeof(word));
	return out + more + 1;
}

/* As take_varint(), with no branch on the length of one that has up to four bytes. */
static inline uint64_t take_short_varint(struct bytes *in)
{
	uint32_t word = UINT32_MAX;

	if (G_LIKELY(bytes_left(in) >= sizeof(word)))
		memcpy(&word, in->at, sizeof(word));

	uint32_t ends = ~word & 0x80808080;

	if (G_UNLIKELY(!ends))
		return take_varint(in);
	in->at += (unsigned)__builtin_ctz(ends) / 8 + 1;
	word &= (ends ^ (ends - 1)) & 0x7f7f7f7f;
	word -= word >> 1 & 0x3f803f80; /* 14 bits in each half */
	return (word & 0x3fff) | word >> 16 << 14;
}

/* As take_varint(), for one that nearly always has a single byte. */
static inline uint64_t take_tiny_varint(struct bytes *in)
{
	return G_LIKELY(in->at < in->end && *in->at < 0x80) ? *in->at++ : take_varint(in);
}

static inline void append_varint(GByteArray *out, uint64_t value)
{
	uint8_t buffer[VARINT_MAX];

	g_byte_array_append(out, buffer, put_varint(buffer, value) - buffer);
}

/* Its size, and then the data. */
static inline void append_sized(GByteArray *out, const void *data, size_t size)
{
	append_varint(out, size);
	g_byte_array_append(out, data, size);
}

static inline void append_string(GByteArray *out, const char *text)
{
	append_sized(out, text, strlen(text));
}

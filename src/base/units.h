/*
 * units.h: times, sizes and counts, as people type them and as people read them.
 * Parsing ignores letter case and the locale, is exact, and fails with ERROR_USAGE.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"

#define SECOND_NS UINT64_C(1000000000)

bool parse_time(const char *text, uint64_t *ns, GError **error);     /* 250ns, 1.5ms, 2s, 5min */
bool parse_size(const char *text, uint64_t *bytes, GError **error);  /* 512, 64k, 8M, 1.5GiB */
bool parse_count(const char *text, uint64_t *count, GError **error); /* 12, 1,000, 10k */

bool parse_share(const char *text, uint64_t *millionths, GError **error); /* 10%, 2.5 */

/* Returned by value, so that `printf("%s", format_time(ns).text)` needs no buffer. */
struct unit_text {
	char text[31];
	uint8_t length;
};

struct unit_text format_time(uint64_t ns);     /* 250 ns, 1.500 ms */
struct unit_text format_size(uint64_t bytes);  /* 512 B, 1.5 MiB */
struct unit_text format_count(uint64_t count); /* 1,234,567 */

struct counted_text {
	char text[64];
};

/* 1 call, 1,234 calls. `noun` is short, and takes an s. */
struct counted_text format_counted(uint64_t count, const char *noun);

enum {
	DECIMAL_MAX = 20,
	HEX_MAX = 18,
};

/* These may use that many bytes whatever the value, and return the end of the number. */
char *put_decimal(char *out, uint64_t value);
char *put_hex(char *out, uint64_t value); /* 0x1f */

static inline void append_decimal(GString *out, uint64_t value)
{
	text_commit(out, put_decimal(text_reserve(out, DECIMAL_MAX), value));
}

static inline void append_hex(GString *out, uint64_t value)
{
	text_commit(out, put_hex(text_reserve(out, HEX_MAX), value));
}

/* The separator, and then a value under 1000 with its leading zeros. */
static inline char *put_three_digits(char *out, char separator, unsigned value)
{
	*out++ = separator;
	*out++ = '0' + value / 100;
	*out++ = '0' + value / 10 % 10;
	*out++ = '0' + value % 10;
	return out;
}

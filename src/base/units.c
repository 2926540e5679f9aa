#include "base/units.h"

#include <string.h>

#include "base/error.h"

struct unit {
	const char *names; /* each between two spaces */
	uint64_t factor;
};

static const struct unit time_units[] = {
	{ " ns nsec ", 1 },
	{ " us usec \u00b5s \u03bcs ", 1000 },
	{ " ms msec ", 1000000 },
	{ " s sec secs second seconds ", SECOND_NS },
	{ " m min mins minute minutes ", 60 * SECOND_NS },
	{ " h hour hours ", 3600 * SECOND_NS },
	{ 0 },
};

static const struct unit size_units[] = {
	{ "  b ", 1 },
	{ " k kb kib ", UINT64_C(1) << 10 },
	{ " m mb mib ", UINT64_C(1) << 20 },
	{ " g gb gib ", UINT64_C(1) << 30 },
	{ " t tb tib ", UINT64_C(1) << 40 },
	{ 0 },
};

static const struct unit count_units[] = {
	{ "  ", 1 }, { " k ", 1000 }, { " m ", 1000000 }, { " g ", 1000000000 }, { 0 },
};

static const struct unit share_units[] = { { "  % ", 10000 }, { 0 } };

/* The number `digits / scale`. */
struct decimal {
	uint64_t digits, scale;
};

static bool is_thousands_separator(const char *at)
{
	return *at == ',' && strspn(at + 1, "0123456789") == 3;
}

/* Returns what follows the number, or NULL if there is none or it has too many digits. */
static const char *take_decimal(const char *at, struct decimal *number)
{
	bool has_digits = false, has_point = false;

	*number = (struct decimal){ .scale = 1 };
	for (;; at++) {
		if (g_ascii_isdigit(*at)) {
			if (__builtin_mul_overflow(number->digits, 10, &number->digits) ||
			    __builtin_add_overflow(number->digits, *at - '0', &number->digits) ||
			    __builtin_mul_overflow(number->scale, has_point ? 10 : 1,
			                           &number->scale))
				return NULL;
			has_digits = true;
		} else if (*at == '.' && !has_point) {
			has_point = true;
		} else if (has_point || number->digits == 0 || !is_thousands_separator(at)) {
			return has_digits ? at : NULL;
		}
	}
}

static uint64_t find_factor(const struct unit *units, const char *suffix)
{
	g_autofree char *name = g_strstrip(g_ascii_strdown(suffix, -1));
	g_autofree char *spaced = g_strconcat(" ", name, " ", NULL);

	for (; units->names && !strchr(name, ' '); units++)
		if (strstr(units->names, spaced))
			return units->factor;
	return 0;
}

static bool parse_quantity(const char *text, const struct unit *units, const char *expected,
                           uint64_t *value, GError **error)
{
	struct decimal number;
	const char *suffix = take_decimal(text, &number);
	uint64_t factor = suffix ? find_factor(units, suffix) : 0;

	if (!factor && !(suffix && !*suffix && number.digits == 0))
		return fail(error, ERROR_USAGE, "'%s' is not %s", text, expected);

	unsigned __int128 product = (unsigned __int128)number.digits * factor;

	if (factor == 1 && product % number.scale)
		return fail(error, ERROR_USAGE, "'%s' is not a whole number", text);
	if (product / number.scale > INT64_MAX)
		return fail(error, ERROR_USAGE, "'%s' is too large", text);
	*value = product / number.scale;
	return true;
}

bool parse_time(const char *text, uint64_t *ns, GError **error)
{
	return parse_quantity(text, time_units, "a time with a unit, such as 250ns, 1.5ms or 2s",
	                      ns, error);
}

bool parse_size(const char *text, uint64_t *bytes, GError **error)
{
	return parse_quantity(text, size_units, "a size, such as 64k, 8M or 2G", bytes, error);
}

bool parse_count(const char *text, uint64_t *count, GError **error)
{
	return parse_quantity(text, count_units, "a whole number, 0 or more", count, error);
}

bool parse_share(const char *text, uint64_t *millionths, GError **error)
{
	return parse_quantity(text, share_units, "a percentage, such as 10% or 2.5", millionths,
	                      error);
}

/* Of a value under 10^8: one in each byte, from the low end. Each step splits all parts at once. */
static inline uint64_t eight_digits(uint32_t value)
{
	uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
	uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007f;
	uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
	uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;

	return tens | (twos - 10 * tens) << 8;
}

static char *put_digits(char *out, uint64_t digits, unsigned skipped)
{
	uint64_t text = GUINT64_TO_LE((digits | 0x3030303030303030) >> 8 * skipped);

	memcpy(out, &text, sizeof(text));
	return out + sizeof(text) - skipped;
}

/* Few branches depend on the number of digits, which is hard to predict. */
char *put_decimal(char *out, uint64_t value)
{
	if (value == 0) {
		*out = '0';
		return out + 1;
	}
	if (value >= 100000000)
		return put_digits(put_decimal(out, value / 100000000),
		                  eight_digits(value % 100000000), 0);

	uint64_t digits = eight_digits(value);

	return put_digits(out, digits, __builtin_ctzll(digits) / 8);
}

char *put_hex(char *out, uint64_t value)
{
	*out++ = '0';
	*out++ = 'x';
	for (int shift = (63 - __builtin_clzll(value | 1)) & ~3; shift >= 0; shift -= 4)
		*out++ = "0123456789abcdef"[value >> shift & 0xf];
	return out;
}

struct unit_text format_time(uint64_t ns)
{
	static const char names[][4] = { " ns", " us", " ms", " s" };
	struct unit_text result;
	unsigned unit = 0, thousandths = 0;

	for (; ns >= 1000 && unit + 1 < G_N_ELEMENTS(names); unit++, ns /= 1000)
		thousandths = ns % 1000;

	char *end = put_decimal(result.text, ns);

	if (unit > 0)
		end = put_three_digits(end, '.', thousandths);
	memcpy(end, names[unit], sizeof(names[unit]));
	result.length = end - result.text + (names[unit][2] ? 3 : 2);
	return result;
}

struct unit_text format_size(uint64_t bytes)
{
	static const char *const names[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	struct unit_text result;
	unsigned unit = 0, tenths = 0;

	for (; bytes >= 1024; unit++, bytes /= 1024)
		tenths = bytes % 1024 * 10 / 1024;
	result.length =
		unit ? g_snprintf(result.text, sizeof(result.text), "%u.%u %s", (unsigned)bytes,
	                          tenths, names[unit])
		     : g_snprintf(result.text, sizeof(result.text), "%u B", (unsigned)bytes);
	return result;
}

static char *put_grouped(char *out, uint64_t count)
{
	if (count < 1000)
		return put_decimal(out, count);
	return put_three_digits(put_grouped(out, count / 1000), ',', count % 1000);
}

struct unit_text format_count(uint64_t count)
{
	struct unit_text result;

	result.length = put_grouped(result.text, count) - result.text;
	result.text[result.length] = '\0';
	return result;
}

struct counted_text format_counted(uint64_t count, const char *noun)
{
	struct counted_text result;

	g_snprintf(result.text, sizeof(result.text), "%s %s%s", format_count(count).text, noun,
	           count == 1 ? "" : "s");
	return result;
}

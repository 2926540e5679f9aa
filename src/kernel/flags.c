#include "kernel/flags.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

struct flag {
	uint64_t mask;
	char name[64];
};

/* Masks are C's constant expressions, as the preprocessor left them. */
struct expression {
	const char *at;
	bool is_unknown;
};

static bool skip(struct expression *in, const char *token)
{
	in->at += strspn(in->at, " ");
	if (!g_str_has_prefix(in->at, token))
		return false;
	in->at += strlen(token);
	return true;
}

static uint64_t take_union(struct expression *in);

static uint64_t take_operand(struct expression *in)
{
	if (skip(in, "~"))
		return ~take_operand(in);
	if (!skip(in, "(")) {
		char *end;
		uint64_t number = g_ascii_strtoull(in->at, &end, 0);

		in->is_unknown |= end == in->at;
		in->at = end + strspn(end, "uUlL");
		return number;
	}
	in->at += strspn(in->at, " ");

	bool is_cast = g_ascii_isalpha(*in->at);
	uint64_t value = is_cast ? 0 : take_union(in);

	in->at += is_cast ? strcspn(in->at, ")") : 0;
	in->is_unknown |= !skip(in, ")");
	return is_cast ? take_operand(in) : value;
}

static uint64_t take_shift(struct expression *in)
{
	uint64_t value = take_operand(in);

	while (skip(in, "<<"))
		value <<= take_operand(in) % 64;
	return value;
}

static uint64_t take_intersection(struct expression *in)
{
	uint64_t value = take_shift(in);

	while (skip(in, "&"))
		value &= take_shift(in);
	return value;
}

static uint64_t take_union(struct expression *in)
{
	uint64_t value = take_intersection(in);

	while (skip(in, "|"))
		value |= take_intersection(in);
	return value;
}

GArray *kernel_flags_parse(const char *format, const char *field)
{
	g_autofree char *start = g_strdup_printf("__print_flags(REC->%s, \"|\"", field);
	const char *found = strstr(format, start);
	struct expression in = { .at = found ? found + strlen(start) : "" };
	GArray *flags = g_array_new(false, false, sizeof(struct flag));

	while (skip(&in, ",") && skip(&in, "{")) {
		struct flag flag = { .mask = take_union(&in) };

		if (!in.is_unknown && flag.mask && sscanf(in.at, " , \"%63[^\"]", flag.name) == 1)
			g_array_append_val(flags, flag);
		in = (struct expression){ .at = in.at + strcspn(in.at, "}") };
		skip(&in, "}");
	}
	return flags;
}

/* The list has combinations before their parts. */
char *kernel_flags_format(const GArray *flags, uint64_t value)
{
	GString *text = g_string_new(NULL);

	for (guint i = 0; i < flags->len; i++) {
		const struct flag *flag = &g_array_index(flags, struct flag, i);

		if ((value & flag->mask) != flag->mask)
			continue;
		g_string_append_printf(text, "%s%s", text->len ? "|" : "", flag->name);
		value &= ~flag->mask;
	}
	if (value)
		g_string_append_printf(text, "%s0x%" PRIx64, text->len ? "|" : "", value);
	return g_string_free(text->len ? text : g_string_append(text, "none"), false);
}

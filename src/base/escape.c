#include "base/escape.h"

#include <stdbool.h>

#include "base/text.h"

enum {
	REPLACEMENT_CHARACTER = 0xfffd
};

struct character {
	gunichar code;
	size_t size;
	bool is_safe;
};

static struct character peek_character(const char *text)
{
	gunichar code = g_utf8_get_char_validated(text, -1);

	if (!g_unichar_validate(code))
		return (struct character){ REPLACEMENT_CHARACTER, 1, false };

	GUnicodeType type = g_unichar_type(code);

	return (struct character){
		.code = code,
		.size = g_utf8_next_char(text) - text,
		.is_safe = type != G_UNICODE_CONTROL && type != G_UNICODE_FORMAT &&
		           type != G_UNICODE_LINE_SEPARATOR &&
		           type != G_UNICODE_PARAGRAPH_SEPARATOR,
	};
}

/* Copies the leading run that needs care in no format, and returns the rest. */
static const char *copy_plain(GString *out, const char *text)
{
	const char *end = text;

	while (*end >= ' ' && *end <= '~' && *end != '"' && *end != '\\')
		end++;
	text_append(out, text, end - text);
	return end;
}

void append_printable(GString *out, const char *text)
{
	while (*(text = copy_plain(out, text))) {
		struct character next = peek_character(text);

		if (next.is_safe)
			g_string_append_len(out, text, next.size);
		else
			for (size_t i = 0; i < next.size; i++)
				g_string_append_printf(out, "\\x%02x", (unsigned char)text[i]);
		text += next.size;
	}
}

void append_json_string(GString *out, const char *text)
{
	g_string_append_c(out, '"');
	while (*(text = copy_plain(out, text))) {
		struct character next = peek_character(text);

		if (next.code == '"' || next.code == '\\')
			g_string_append_c(out, '\\');
		if (next.is_safe || next.code > 0xffff)
			g_string_append_len(out, text, next.size);
		else
			g_string_append_printf(out, "\\u%04x", next.code);
		text += next.size;
	}
	g_string_append_c(out, '"');
}

void append_csv_field(GString *out, const char *text)
{
	char first = text[strspn(text, " ")];
	bool is_quoted = strpbrk(text, "\",;");

	if (is_quoted)
		g_string_append_c(out, '"');
	if (first && strchr("=+-@", first))
		g_string_append_c(out, '\'');
	for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
		g_autofree char *part = g_strndup(text, quote - text);

		append_printable(out, part);
		g_string_append(out, "\"\"");
	}
	append_printable(out, text);
	if (is_quoted)
		g_string_append_c(out, '"');
}

char *printable(const char *text)
{
	GString *out = g_string_new(NULL);

	append_printable(out, text);
	return g_string_free(out, false);
}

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

/* Returns what follows the character. */
static const char *copy_printable(GString *out, const char *text)
{
	struct character next = peek_character(text);

	if (next.is_safe)
		g_string_append_len(out, text, next.size);
	else
		for (size_t i = 0; i < next.size; i++)
			g_string_append_printf(out, "\\x%02x", (unsigned char)text[i]);
	return text + next.size;
}

void append_printable(GString *out, const char *text)
{
	while (*(text = copy_plain(out, text)))
		text = copy_printable(out, text);
}

void append_quoted(GString *out, const char *text, size_t size)
{
	static const char special[] = "\"\\\n\r\t", letters[] = "\"\\nrt";

	g_string_append_c(out, '"');
	for (const char *end = text + size; (text = copy_plain(out, text)) < end;) {
		const char *found = *text ? strchr(special, *text) : NULL;

		if (found)
			g_string_append_printf(out, "\\%c", letters[found - special]);
		text = found ? text + 1 : copy_printable(out, text);
	}
	g_string_append_c(out, '"');
}

static void append_json_escape(GString *out, gunichar code)
{
	gunichar beyond = code - 0x10000;

	if (code <= 0xffff)
		g_string_append_printf(out, "\\u%04x", code);
	else
		g_string_append_printf(out, "\\u%04x\\u%04x", 0xd800 + (beyond >> 10),
		                       0xdc00 + beyond % 1024);
}

void append_json_text(GString *out, const char *text, size_t size)
{
	g_string_append_c(out, '"');
	for (const char *end = text + size; (text = copy_plain(out, text)) < end;) {
		struct character next = peek_character(text);

		if (next.code == '"' || next.code == '\\')
			g_string_append_c(out, '\\');
		if (next.is_safe)
			g_string_append_len(out, text, next.size);
		else
			append_json_escape(out, next.code);
		text += next.size;
	}
	g_string_append_c(out, '"');
}

void append_json_string(GString *out, const char *text)
{
	append_json_text(out, text, strlen(text));
}

void append_csv_field(GString *out, const char *text)
{
	const char *end = text;

	/* Most fields are identifiers, which need none of the searches below. */
	while (g_ascii_isalnum(*end) || *end == '_' || *end == ':' || *end == '.')
		end++;
	if (!*end) {
		text_append(out, text, end - text);
		return;
	}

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

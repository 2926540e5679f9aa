#include "events/text.h"

#include <inttypes.h>
#include <math.h>

#include "base/escape.h"
#include "base/units.h"
#include "protocol/conversion.h"

#define CUT_MARK "..."

static GString *whole_text_of(struct value value)
{
	GString *text = g_string_new_len((const char *)value.data, value_size(value));

	return g_string_append(text, value.word & FIELD_IS_CUT ? CUT_MARK : "");
}

/* A NUL would end it, so that is spelled as append_printable() spells its like. */
static char *text_of(struct value value)
{
	GString *text = whole_text_of(value);

	for (size_t at = 0; (at += strlen(text->str + at)) < text->len;)
		g_string_insert(g_string_erase(text, at, 1), at, "\\x00");
	return g_string_free(text, false);
}

static int take_argument_amount(int amount, const struct value **next)
{
	if (amount != AMOUNT_IN_ARGUMENT)
		return amount;

	int64_t given = (*next)++->word;

	return CLAMP(given, -AMOUNT_MAX, AMOUNT_MAX);
}

/* The format is untrusted, so each conversion is put together anew from checked parts. */
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
static void append_conversion(GString *out, const struct conversion *conversion,
                              const struct value **next)
{
	int width = conversion->width == AMOUNT_ABSENT
	                    ? 0
	                    : take_argument_amount(conversion->width, next);
	int precision = take_argument_amount(conversion->precision, next);
	struct value value = *(*next)++;
	char letter = conversion->letter, format[32];
	bool is_integer = strchr("diouxX", letter);

	g_snprintf(format, sizeof(format), "%%%.*s*.*%s%c", (int)MIN(conversion->flag_count, 16),
	           conversion->start + 1, is_integer ? "ll" : "", letter == 'm' ? 's' : letter);
	if (is_integer) {
		g_string_append_printf(out, format, width, precision, (long long)value.word);
	} else if (conversion->type == PWIRE_TYPE_DOUBLE) {
		g_string_append_printf(out, format, width, precision, value_double(value));
	} else if (letter == 'p') {
		g_string_append_printf(out, format, width, -1, (void *)value.word);
	} else if (letter == 'c') {
		g_string_append_printf(out, format, width, -1, (uint8_t)value.word ?: ' ');
	} else if (letter == 'm') {
		g_string_append_printf(out, format, width, precision, strerror((int)value.word));
	} else {
		g_autofree char *text = text_of(value);

		g_string_append_printf(out, format, width, -1,
		                       value.word & FIELD_IS_NULL ? "(null)" : text);
	}
}

static void append_message(GString *out, const struct event_type *type, const struct value *values)
{
	const char *format = type->format;

	for (struct conversion next; conversion_find(format, &next); format = next.end) {
		g_string_append_len(out, format, next.start - format);
		if (next.letter == '%')
			g_string_append_c(out, '%');
		else
			append_conversion(out, &next, &values);
	}
	g_string_append(out, format);
}

/* With as few digits as give the same number back. */
static void append_real(GString *out, double number, bool is_float)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE], format[8];

	for (int digits = is_float ? 6 : 15; digits <= 17; digits++) {
		g_snprintf(format, sizeof(format), "%%.%dg", digits);

		double back =
			g_ascii_strtod(g_ascii_formatd(text, sizeof(text), format, number), NULL);

		if (is_float ? (float)back == number : back == number)
			break;
	}
	g_string_append(out, text);
}

static void append_hex_bytes(GString *out, struct value value, const char *quote)
{
	g_string_append(out, quote);
	for (size_t i = 0; i < value_size(value); i++)
		g_string_append_printf(out, "%02x", value.data[i]);
	g_string_append(out, value.word & FIELD_IS_CUT ? CUT_MARK : "");
	g_string_append(out, quote);
}

static void append_data(GString *out, enum pwire_type type, struct value value, bool is_json)
{
	if ((value.word & FIELD_IS_UNREADABLE) == FIELD_IS_UNREADABLE) {
		struct bytes data = bytes_of(value.data, value_size(value));

		g_string_append_printf(out, is_json ? "%" PRIu64 : "0x%" PRIx64,
		                       take_uint(&data, sizeof(uint64_t)));
		return;
	}
	if (value.word & FIELD_IS_NULL) {
		g_string_append(out, "null");
		return;
	}
	if (type == PWIRE_TYPE_BYTES) {
		append_hex_bytes(out, value, is_json ? "\"" : "");
		return;
	}

	g_autoptr(GString) text = whole_text_of(value);

	(is_json ? append_json_text : append_quoted)(out, text->str, text->len);
}

static void append_integer(GString *out, uint64_t word, bool is_signed)
{
	bool is_negative = is_signed && (int64_t)word < 0;

	if (is_negative)
		g_string_append_c(out, '-');
	append_decimal(out, is_negative ? -word : word);
}

static void append_value(GString *out, const struct field *field, struct value value, bool is_json)
{
	const char *label = field_label(field, value.word);

	if (type_has_data(field->type)) {
		append_data(out, field->type, value, is_json);
	} else if (label) {
		(is_json ? append_json_string : append_printable)(out, label);
	} else if (field->type == PWIRE_TYPE_BOOL) {
		g_string_append(out, value.word ? "true" : "false");
	} else if (field->type == PWIRE_TYPE_FLOAT || field->type == PWIRE_TYPE_DOUBLE) {
		const char *quote = is_json && !isfinite(value_double(value)) ? "\"" : "";

		append_real(g_string_append(out, quote), value_double(value),
		            field->type == PWIRE_TYPE_FLOAT);
		g_string_append(out, quote);
	} else if (field->type == PWIRE_TYPE_POINTER && !is_json) {
		append_hex(out, value.word);
	} else {
		append_integer(out, value.word, field->type == PWIRE_TYPE_SIGNED);
	}
}

char *value_text(const struct field *field, struct value value)
{
	if (field->type != PWIRE_TYPE_BYTES && type_has_data(field->type) &&
	    !(value.word & FIELD_IS_NULL))
		return text_of(value);

	GString *text = g_string_new(NULL);

	append_value(text, field, value, false);
	return g_string_free(text, false);
}

char *message_of(const struct event_type *type, const struct value *values)
{
	GString *message = g_string_new(NULL);

	append_message(message, type, values);
	return g_string_free(message, false);
}

static const char *span_edge(const struct event_type *type)
{
	return type->kind == PWIRE_KIND_SPAN_BEGIN ? "begin"
	       : type->kind == PWIRE_KIND_SPAN_END ? "end"
	                                           : NULL;
}

void append_field_value(GString *out, const struct field *field, struct value value)
{
	append_value(out, field, value, false);
}

void append_fields(GString *out, const struct event_type *type, const struct value *values)
{
	g_autofree char *message = type->format ? message_of(type, values) : NULL;

	if (message || span_edge(type)) {
		append_printable(g_string_append_c(out, ' '),
		                 message ? g_strchomp(message) : span_edge(type));
		return;
	}
	for (size_t i = 0; i < type->field_count; i++) {
		append_printable(g_string_append_c(out, ' '), type->fields[i].name);
		append_value(g_string_append_c(out, '='), &type->fields[i], values[i], false);
	}
}

void append_fields_json(GString *out, const struct event_type *type, const struct value *values)
{
	g_autofree char *message = type->format ? message_of(type, values) : NULL;
	size_t empty_size = g_string_append_c(out, '{')->len;

	if (message)
		append_json_string(g_string_append(out, "\"message\": "), message);
	else if (span_edge(type))
		append_json_string(g_string_append(out, "\"span\": "), span_edge(type));
	for (size_t i = 0; i < type->field_count; i++) {
		g_string_append(out, out->len > empty_size ? ", " : "");
		append_json_string(out, type->fields[i].name);
		append_value(g_string_append(out, ": "), &type->fields[i], values[i], true);
	}
	g_string_append_c(out, '}');
}

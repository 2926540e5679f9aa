#include "events/format.h"

#include "base/escape.h"

/* Every field travels as one word, which for a string says where its bytes are. */
enum {
	FIELD_SIZE = sizeof(uint64_t)
};

static const struct {
	const char *declaration, *conversion;
} spellings[] = {
	[PWIRE_TYPE_UNSIGNED] = { "unsigned long", "%lu" },
	[PWIRE_TYPE_SIGNED] = { "long", "%ld" },
	[PWIRE_TYPE_BOOL] = { "bool", "%d" },
	[PWIRE_TYPE_POINTER] = { "void *", "%p" },
	[PWIRE_TYPE_FLOAT] = { "float", "%g" },
	[PWIRE_TYPE_DOUBLE] = { "double", "%g" },
	[PWIRE_TYPE_STRING] = { "char *", "%s" },
	[PWIRE_TYPE_BYTES] = { "struct pwire_bytes", "%s" },
	[PWIRE_TYPE_TEXT] = { "char *", "%s" },
};

static void append_field(GString *out, const struct field *field, size_t index)
{
	g_string_append(out, "\tfield:");
	append_printable(out, *field->declared_as ? field->declared_as
	                                          : spellings[field->type].declaration);
	append_printable(g_string_append_c(out, ' '), field->name);
	g_string_append_printf(out, ";\toffset:%zu;\tsize:%d;\tsigned:%d;\n", index * FIELD_SIZE,
	                       FIELD_SIZE, field->type == PWIRE_TYPE_SIGNED);
}

static void append_print_format(GString *out, const struct event_type *type)
{
	g_autoptr(GString) format = g_string_new(type->format);

	for (size_t i = 0; !type->format && i < type->field_count; i++)
		g_string_append_printf(format, "%s%s=%s", i ? " " : "", type->fields[i].name,
		                       spellings[type->fields[i].type].conversion);
	append_json_string(g_string_append(out, "\nprint fmt: "), format->str);
	for (size_t i = 0; i < type->field_count; i++)
		append_printable(g_string_append(out, ", REC->"), type->fields[i].name);
	g_string_append_c(out, '\n');
}

void append_event_format(GString *out, const struct event_type *type)
{
	const char *colon = strchr(type->name, ':');

	append_printable(g_string_append(out, "name: "), colon ? colon + 1 : type->name);
	g_string_append(out, "\nformat:\n");
	for (size_t i = 0; i < type->field_count; i++)
		append_field(out, &type->fields[i], i);
	append_print_format(out, type);
}

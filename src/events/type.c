#include "events/type.h"

#include "base/varint.h"
#include "protocol/conversion.h"

struct event_type *event_type_new(enum pwire_kind kind, const char *name)
{
	struct event_type *type = g_new0(struct event_type, 1);

	type->kind = kind;
	type->strings = g_string_chunk_new(128);
	type->name = g_string_chunk_insert(type->strings, name);
	return type;
}

void event_type_free(struct event_type *type)
{
	for (size_t i = 0; i < type->field_count; i++)
		g_clear_pointer(&type->fields[i].labels, g_array_unref);
	g_string_chunk_free(type->strings);
	g_free(type);
}

struct field *event_type_add_field(struct event_type *type, enum pwire_type field_type,
                                   const char *name, const char *declared_as)
{
	g_autofree char *numbered = g_strdup_printf("arg%zu", type->field_count);
	struct field *field = &type->fields[type->field_count++];

	field->type = field_type;
	field->name = g_string_chunk_insert(type->strings, name ?: numbered);
	field->declared_as = g_string_chunk_insert(type->strings, declared_as);
	return field;
}

void event_type_add_label(struct event_type *type, struct field *field, struct label label)
{
	if (!field->labels)
		field->labels = g_array_new(false, false, sizeof(label));
	label.name = g_string_chunk_insert(type->strings, label.name);
	g_array_append_val(field->labels, label);
}

bool event_type_set_format(struct event_type *type, const char *format)
{
	struct pwire_description description;

	if (!describe_format(format, &description))
		return false;
	if (type->kind == PWIRE_KIND_MARKER)
		type->format = g_string_chunk_insert(type->strings, format);
	for (size_t i = 0; i < description.count; i++)
		event_type_add_field(type, description.types[i],
		                     type->kind == PWIRE_KIND_COUNTER ? "value" : NULL, "");
	return true;
}

int event_type_find_field(const struct event_type *type, const char *name)
{
	for (size_t i = 0; i < type->field_count; i++)
		if (g_str_equal(type->fields[i].name, name))
			return i;
	return -1;
}

const char *field_label(const struct field *field, uint64_t value)
{
	for (guint i = 0; field->labels && i < field->labels->len; i++)
		if (g_array_index(field->labels, struct label, i).value == value)
			return g_array_index(field->labels, struct label, i).name;
	return NULL;
}

char *event_type_prototype(const struct event_type *type)
{
	GString *text = g_string_new(type->format);

	for (size_t i = 0; !type->format && i < type->field_count; i++) {
		const char *declared = type->fields[i].declared_as;

		g_string_append_printf(text, "%s%s%s%s", i ? ", " : "", declared,
		                       !*declared || g_str_has_suffix(declared, "*") ? "" : " ",
		                       type->fields[i].name);
	}
	return g_string_free(text, false);
}

const char *event_kind_name(enum pwire_kind kind)
{
	switch (kind) {
	case PWIRE_KIND_MARKER:
		return "marker";
	case PWIRE_KIND_SPAN_BEGIN:
	case PWIRE_KIND_SPAN_END:
		return "span";
	case PWIRE_KIND_COUNTER:
		return "counter";
	case PWIRE_KIND_USDT:
		return "usdt";
	default:
		return "tracepoint";
	}
}

GBytes *event_type_pack(const struct event_type *type)
{
	GByteArray *out = g_byte_array_new();
	size_t field_count = type->format ? 0 : type->field_count;

	append_varint(out, type->kind);
	append_string(out, type->name);
	append_string(out, type->format ?: "");
	append_varint(out, field_count);
	for (const struct field *field = type->fields; field < type->fields + field_count;
	     field++) {
		guint label_count = field->labels ? field->labels->len : 0;

		append_varint(out, field->type);
		append_string(out, field->name);
		append_string(out, field->declared_as);
		append_varint(out, label_count);
		for (guint i = 0; i < label_count; i++) {
			append_varint(out, g_array_index(field->labels, struct label, i).value);
			append_string(out, g_array_index(field->labels, struct label, i).name);
		}
	}
	return g_byte_array_free_to_bytes(out);
}

static char *unpack_text(struct bytes *in)
{
	struct bytes text = take_bytes(in, take_varint(in));

	return g_strndup(bytes_left(&text) ? (const char *)text.at : "", bytes_left(&text));
}

static bool unpack_field(struct bytes *in, struct event_type *type)
{
	uint64_t field_type = take_varint(in);
	g_autofree char *name = unpack_text(in);
	g_autofree char *declared_as = unpack_text(in);
	uint64_t label_count = take_varint(in);

	if (!field_type || field_type > PWIRE_TYPE_TEXT || type->field_count == PWIRE_MAX_FIELDS ||
	    label_count > MAX_LABELS)
		return false;

	struct field *field = event_type_add_field(type, field_type, name, declared_as);

	for (; label_count > 0 && !in->overrun; label_count--) {
		uint64_t value = take_varint(in);
		g_autofree char *label = unpack_text(in);

		event_type_add_label(type, field, (struct label){ value, label });
	}
	return true;
}

struct event_type *event_type_unpack(struct bytes packed)
{
	uint8_t kind = take_varint(&packed);
	g_autofree char *name = unpack_text(&packed);
	g_autofree char *format = unpack_text(&packed);
	AUTO(event_type) type = event_type_new(kind, name);

	for (uint64_t left = take_varint(&packed); left > 0; left--)
		if (!unpack_field(&packed, type))
			return NULL;
	if (kind == PWIRE_KIND_MARKER &&
	    (type->field_count || !event_type_set_format(type, format)))
		return NULL;
	if (kind == PWIRE_KIND_COUNTER &&
	    (type->field_count != 1 || type->fields->type != PWIRE_TYPE_SIGNED))
		return NULL;
	return packed.overrun ? NULL : g_steal_pointer(&type);
}

struct event_type *event_type_copy(const struct event_type *type)
{
	g_autoptr(GBytes) packed = event_type_pack(type);

	return event_type_unpack(
		bytes_of(g_bytes_get_data(packed, NULL), g_bytes_get_size(packed)));
}

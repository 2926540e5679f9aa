#include "events/description.h"

#include "base/error.h"

GHashTable *enums_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
	                             (GDestroyNotify)event_type_free);
}

static const char *unqualified(const char *name)
{
	return strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
}

/* An enum is kept as a type with one field. */
static void add_enum(GHashTable *enums, const struct pwire_description *head, struct bytes text)
{
	struct event_type *type = event_type_new(head->kind, take_terminated(&text));
	struct field *field = event_type_add_field(type, head->types[0], NULL, "");
	g_auto(GStrv) labels = g_strsplit(take_terminated(&text), ",", -1);
	size_t size = CLAMP(head->types[1], 1, sizeof(uint64_t)), spare = 64 - 8 * size;

	for (size_t i = 0; i < head->count && labels[i]; i++) {
		uint64_t value = take_uint(&text, size);

		if (head->types[0] == PWIRE_TYPE_SIGNED)
			value = (int64_t)(value << spare) >> spare;
		event_type_add_label(type, field,
		                     (struct label){ value, unqualified(g_strstrip(labels[i])) });
	}
	g_hash_table_replace(enums, g_strdup(unqualified(type->name)), type);
}

static bool take_field(struct bytes *text, struct event_type *type, unsigned field_type,
                       GHashTable *enums)
{
	const char *declared_as = take_terminated(text), *name = take_terminated(text);
	struct field *field = event_type_add_field(type, field_type, name, declared_as);
	const struct event_type *known = g_hash_table_lookup(enums, unqualified(declared_as));
	const GArray *labels =
		known && known->fields->type == field_type ? known->fields->labels : NULL;

	/* Two scopes may each have an enum of this name. */
	if (labels && !g_str_has_suffix(known->name, declared_as) &&
	    !g_str_has_suffix(declared_as, known->name))
		labels = NULL;
	for (guint i = 0; labels && i < labels->len; i++)
		event_type_add_label(type, field, g_array_index(labels, struct label, i));
	return field_type != PWIRE_TYPE_NONE && field_type <= PWIRE_TYPE_TEXT && !text->overrun;
}

static struct event_type *refuse_garbled(GError **error)
{
	fail(error, ERROR_FAILED,
	     "an event is not recorded: its description is garbled, or from a newer probewire");
	return NULL;
}

static struct event_type *take_undeclared(uint8_t kind, struct bytes *text, GError **error)
{
	AUTO(event_type) type = event_type_new(kind, take_terminated(text));
	const char *format = take_terminated(text);
	bool is_span = kind == PWIRE_KIND_SPAN_BEGIN || kind == PWIRE_KIND_SPAN_END;

	if (text->overrun || !(kind == PWIRE_KIND_MARKER || (is_span && !*format) ||
	                       (kind == PWIRE_KIND_COUNTER && g_str_equal(format, "%lld"))))
		return refuse_garbled(error);
	if (event_type_set_format(type, format))
		return g_steal_pointer(&type);
	fail(error, ERROR_FAILED,
	     "%s is not recorded: a marker takes up to %d arguments, and no %%n, %%ls or %%1$d; "
	     "its format is \"%s\"",
	     type->name, PWIRE_MAX_FIELDS, format);
	return NULL;
}

struct event_type *take_subject(struct bytes *in, GError **error)
{
	return take_undeclared(take_uint(in, 1), in, error);
}

struct event_type *take_description(struct bytes *in, GHashTable *enums, GError **error)
{
	struct bytes head_bytes = take_bytes(in, sizeof(struct pwire_description));
	struct pwire_description head;

	if (head_bytes.overrun)
		return refuse_garbled(error);
	memcpy(&head, head_bytes.at, sizeof(head));

	struct bytes text = take_bytes(in, head.size);

	if (head.kind == PWIRE_KIND_ENUM)
		add_enum(enums, &head, text);
	if (head.kind == PWIRE_KIND_ENUM || head.kind == PWIRE_KIND_KEY)
		return NULL;
	if (head.kind != PWIRE_KIND_TRACEPOINT)
		return take_undeclared(head.kind, &text, error);

	AUTO(event_type) type = event_type_new(head.kind, take_terminated(&text));

	for (size_t i = 0; i < head.count; i++)
		if (i == PWIRE_MAX_FIELDS || !take_field(&text, type, head.types[i], enums))
			return refuse_garbled(error);
	return text.overrun ? refuse_garbled(error) : g_steal_pointer(&type);
}

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "events/filter_tree.h"

void filter_free(struct filter *filter)
{
	g_array_unref(filter->nodes);
	g_ptr_array_unref(filter->strings);
	g_free(filter);
}

static bool is_real(enum pwire_type type)
{
	return type == PWIRE_TYPE_FLOAT || type == PWIRE_TYPE_DOUBLE;
}

/* As in C, 0644 is octal and the pointer -1 is the highest. */
static long double read_number(enum pwire_type type, const char *text, char **end)
{
	if (is_real(type))
		return type == PWIRE_TYPE_FLOAT ? strtof(text, end) : strtod(text, end);
	if ((*text == '0' && !text[strspn(text, "01234567")]) ||
	    (*text == '-' && type == PWIRE_TYPE_POINTER))
		return strtoull(text, end, 0);
	return strtold(text, end);
}

static bool find_number(const struct field *field, const char *text, long double *number)
{
	uint64_t size;
	char *end;

	for (guint i = 0; field->labels && i < field->labels->len; i++) {
		struct label label = g_array_index(field->labels, struct label, i);

		if (!g_str_equal(label.name, text))
			continue;
		*number = field->type == PWIRE_TYPE_SIGNED ? (long double)(int64_t)label.value
		                                           : label.value;
		return true;
	}
	*number = g_ascii_strcasecmp(text, "true") == 0;
	if (*number || !g_ascii_strcasecmp(text, "false") || !g_ascii_strcasecmp(text, "null"))
		return true;
	*number = read_number(field->type, text, &end);
	if (*text && !*end)
		return true;
	if (!parse_size(text, &size, NULL))
		return false;
	*number = size;
	return true;
}

static bool suits(enum test test, enum pwire_type type)
{
	if (test == TEST_MATCHES || test == TEST_MISMATCHES)
		return type_has_data(type);
	if (test == TEST_HAS_BITS)
		return !type_has_data(type) && !is_real(type);
	return !type_has_data(type) || test <= TEST_UNEQUAL || test == TEST_IS_SET;
}

/* What a filter is bound to. `second` may be NULL. */
struct types {
	const struct event_type *first, *second;
};

static void append_names(GString *names, const struct event_type *type)
{
	for (size_t i = 0; i < type->field_count; i++)
		g_string_append_printf(names, "%s%s", names->len ? ", " : "", type->fields[i].name);
}

static bool refuse_name(const char *text, const struct node *node, struct types types,
                        GError **error)
{
	g_autoptr(GString) names = g_string_new(NULL);

	append_names(names, types.first);
	if (types.second)
		append_names(names, types.second);
	return fail_at(error, text, node->field_at, "%s has no field '%s' (it has %s)",
	               types.first->name, node->field_name, names->len ? names->str : "none");
}

static bool bind_node(const char *text, struct node *node, struct types types, GError **error)
{
	int index = event_type_find_field(types.first, node->field_name);
	bool is_second = index < 0 && types.second;

	if (is_second)
		index = event_type_find_field(types.second, node->field_name);
	if (index < 0)
		return refuse_name(text, node, types, error);

	const struct field *field = &(is_second ? types.second : types.first)->fields[index];

	node->field = is_second * PWIRE_MAX_FIELDS + index;
	node->type = field->type;
	if (!suits(node->test, field->type))
		return fail_at(error, text, node->test_at, "'%s' is %s", field->name,
		               type_has_data(field->type) ? "text, which takes ==, !=, ~ or !~"
		               : is_real(field->type)     ? "a real number, which takes no ~ or &"
		                                          : "a number, which takes no ~");
	if (!node->literal || type_has_data(field->type))
		return true;
	if (!find_number(field, node->literal, &node->number))
		return fail_at(error, text, node->literal_at, "'%s' takes a number%s", field->name,
		               field->labels ? " or one of its enum's names" : "");
	return node->test != TEST_HAS_BITS || (node->number >= 0 && node->number <= UINT64_MAX) ||
	       fail_at(error, text, node->literal_at, "& takes a mask of up to 64 bits");
}

struct filter *filter_bind_both(const struct filter *parsed, const struct event_type *type,
                                const struct event_type *second, GError **error)
{
	struct types types = { type, second };
	AUTO(filter) filter = g_new(struct filter, 1);

	*filter = (struct filter){ parsed->text, g_array_copy(parsed->nodes),
		                   g_ptr_array_ref(parsed->strings) };
	for (guint i = 0; i < filter->nodes->len; i++) {
		struct node *node = &g_array_index(filter->nodes, struct node, i);

		if (node->field_name && !bind_node(filter->text, node, types, error))
			return NULL;
	}
	return g_steal_pointer(&filter);
}

struct filter *filter_bind(const struct filter *parsed, const struct event_type *type,
                           GError **error)
{
	return filter_bind_both(parsed, type, NULL, error);
}

bool filter_has_values(const struct filter *filter, const struct event_type *second)
{
	for (guint i = 0; i < filter->nodes->len; i++) {
		const struct node *node = &g_array_index(filter->nodes, struct node, i);
		size_t index = node->field - PWIRE_MAX_FIELDS;

		if (node->field >= PWIRE_MAX_FIELDS && (!second || index >= second->field_count ||
		                                        second->fields[index].type != node->type))
			return false;
	}
	return true;
}

bool filter_mentions(const struct filter *filter, const char *name)
{
	for (guint i = 0; i < filter->nodes->len; i++) {
		const char *field = g_array_index(filter->nodes, struct node, i).field_name;

		if (field && g_str_has_prefix(field, name) && strcspn(field, ".") == strlen(name))
			return true;
	}
	return false;
}

static bool data_passes(const struct node *node, struct value value)
{
	size_t size = MIN(value_size(value), MAX_FIELD_SIZE);
	bool is_null = value.word & FIELD_IS_NULL;
	char text[MAX_FIELD_SIZE + 1];

	if (node->test == TEST_IS_SET)
		return size > 0;
	*(char *)mempcpy(text, value.data, size) = '\0';
	if (node->test >= TEST_MATCHES)
		return (!is_null && fnmatch(node->literal, text, 0) == 0) ==
		       (node->test == TEST_MATCHES);

	bool is_equal = !node->is_quoted && g_ascii_strcasecmp(node->literal, "null") == 0
	                        ? is_null && size == 0
	                        : !is_null && strlen(node->literal) == size &&
	                                  g_str_equal(node->literal, text);

	return is_equal == (node->test == TEST_EQUAL);
}

static bool number_passes(const struct node *node, struct value value)
{
	long double number = is_real(node->type)               ? value_double(value)
	                     : node->type == PWIRE_TYPE_SIGNED ? (long double)(int64_t)value.word
	                                                       : value.word;

	switch (node->test) {
	case TEST_EQUAL:
		return number == node->number;
	case TEST_AT_MOST:
		return number <= node->number;
	case TEST_AT_LEAST:
		return number >= node->number;
	case TEST_BELOW:
		return number < node->number;
	case TEST_ABOVE:
		return number > node->number;
	case TEST_HAS_BITS:
		return value.word & (uint64_t)node->number;
	default:
		return number != node->number;
	}
}

static bool passes(const struct node *node, const struct value *values)
{
	if (node->field_name)
		return (type_has_data(node->type) ? data_passes
		                                  : number_passes)(node, values[node->field]);
	if (node->test == TEST_NOT)
		return !passes(node + 1, values);
	for (const struct node *next = node + 1; next < node + node->size; next += next->size)
		if (passes(next, values) == (node->test == TEST_ANY))
			return node->test == TEST_ANY;
	return node->test == TEST_ALL;
}

bool filter_passes(const struct filter *filter, const struct value *values)
{
	return passes((const struct node *)filter->nodes->data, values);
}

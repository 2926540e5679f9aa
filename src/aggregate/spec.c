#include "aggregate/spec.h"

#include <fnmatch.h>
#include <string.h>

#include "base/error.h"
#include "base/slots.h"

#define KERNEL_PREFIX "__tracepoint_"

static void clear_spec(void *data)
{
	struct spec *spec = data;

	g_free(spec->text);
	g_free(spec->name);
	g_free(spec->start.text);
	g_free(spec->end.text);
	g_free(spec->key);
	g_free(spec->end_key);
	g_free(spec->value);
}

/* C++ has "::" and "[abi:tag]". */
static bool names_tracepoint(const char *text)
{
	return g_str_has_prefix(text, KERNEL_PREFIX) ||
	       (strchr(text, ':') && !strstr(text, "::") && !strstr(text, "[abi:"));
}

bool point_is_tracepoint_named(const struct point *point, const char *name)
{
	if (!point->is_tracepoint)
		return false;
	if (!g_str_has_prefix(point->text, KERNEL_PREFIX))
		return fnmatch(point->text, name, 0) == 0;

	const char *sought = point->text + strlen(KERNEL_PREFIX), *colon = strchr(name, ':');
	g_autofree char *joined = g_strdelimit(g_strdup(name), ":", '_');

	return g_str_equal(sought, name) || g_str_equal(sought, joined) ||
	       (colon && g_str_equal(sought, colon + 1));
}

static bool suits(const struct field *field, bool is_key)
{
	bool is_whole = field->type == PWIRE_TYPE_UNSIGNED || field->type == PWIRE_TYPE_SIGNED ||
	                field->type == PWIRE_TYPE_BOOL || field->type == PWIRE_TYPE_POINTER;

	return is_whole || (is_key && type_has_data(field->type));
}

int spec_find_field(const struct event_type *type, const char *name, bool is_key, GError **error)
{
	int index = event_type_find_field(type, name);

	if (index >= 0 && suits(&type->fields[index], is_key))
		return index;

	g_autofree char *prototype = event_type_prototype(type);
	fail(error, ERROR_FAILED, "%s '%s' must be %s field of %s, which has (%s)",
	     is_key ? "key" : "value", name, is_key ? "an integer or string" : "an integer",
	     type->name, prototype);
	return -1;
}

static bool take_keywords(struct spec *spec, char **words, GError **error)
{
	static const char *const keywords[] = { "bits", "start", "end", "key", "value" };
	g_autofree char *bits = NULL;
	char **targets[] = { &bits, &spec->start.text, &spec->end.text, &spec->key, &spec->value };
	guint64 number = DEFAULT_BITS;

	for (; *words; words += 2) {
		size_t i = 0;

		while (i < G_N_ELEMENTS(keywords) && g_ascii_strcasecmp(*words, keywords[i]) != 0)
			i++;
		if (i == G_N_ELEMENTS(keywords))
			return fail(error, ERROR_USAGE,
			            "'%s' is not one of bits, start, end, key and value; put a "
			            "name that has spaces in quotes",
			            *words);
		if (!words[1] || !*words[1])
			return fail(error, ERROR_USAGE, "something must follow '%s'", *words);
		if (*targets[i])
			return fail(error, ERROR_USAGE, "'%s' is given twice", *words);
		*targets[i] = g_strdup(words[1]);
	}
	if (bits && !g_ascii_string_to_unsigned(bits, 10, 0, SLOT_MAX_BITS, &number, NULL))
		return fail(error, ERROR_USAGE, "bits must be from 0 to %d", SLOT_MAX_BITS);
	spec->bits = number;
	return true;
}

static bool check_method(const struct spec *spec, GError **error)
{
	if (spec->key && !(spec->start.is_tracepoint && spec->end.is_tracepoint))
		return fail(error, ERROR_USAGE,
		            "key needs a start and an end that are both tracepoints");
	if (spec->value && spec->end.text && !spec->end.is_tracepoint)
		return fail(error, ERROR_USAGE,
		            "value needs an end that is a tracepoint, and %s is a function; for "
		            "its arguments, give no end",
		            spec->end.text);
	if (spec_samples_calls(spec) && strpbrk(spec->start.text, "*?[( "))
		return fail(error, ERROR_USAGE,
		            "value needs the plain name of one function, not '%s'",
		            spec->start.text);
	if (spec->start.is_tracepoint && !spec->end.text && !spec->value)
		return fail(error, ERROR_USAGE,
		            "a tracepoint does not return; add 'end TRACEPOINT' or 'value FIELD'");
	return true;
}

static bool parse(struct spec *spec, const char *text, GError **error)
{
	g_auto(GStrv) words = NULL;
	g_autoptr(GError) cause = NULL;

	if (!g_shell_parse_argv(text, NULL, &words, &cause) || !**words)
		return fail(error, ERROR_USAGE, "%s",
		            g_error_matches(cause, G_SHELL_ERROR, G_SHELL_ERROR_BAD_QUOTING)
		                    ? "a quote is not closed"
		                    : "it needs a name");
	spec->text = g_strdup(text);
	spec->name = g_strdup(words[0]);
	if (!take_keywords(spec, words + 1, error))
		return false;

	char *equals = spec->key ? strchr(spec->key, '=') : NULL;

	spec->end_key = g_strdup(equals ? equals + 1 : spec->key);
	if (equals)
		*equals = '\0';
	spec->start.text = spec->start.text ?: g_strdup(spec->name);
	spec->start.is_tracepoint = names_tracepoint(spec->start.text);
	spec->end.is_tracepoint = spec->end.text && names_tracepoint(spec->end.text);

	const char *start = spec->start.text;
	spec->is_per_function = spec_times_calls(spec) &&
	                        (start[0] == '@' || strcspn(start, "*?[") < strcspn(start, "@"));
	return check_method(spec, error);
}

static bool select_function(struct point *point, GPtrArray *globs, GError **error)
{
	guint index = globs->len;

	if (!point->text || point->is_tracepoint)
		return true;
	if (!g_ptr_array_find_with_equal_func(globs, point->text, g_str_equal, &index))
		g_ptr_array_add(globs, g_strdup(point->text));
	if (index >= TOLD_GLOBS)
		return fail(error, ERROR_USAGE,
		            "at most %d functions can be named; cover several with a wildcard",
		            TOLD_GLOBS);
	point->glob = UINT64_C(1) << index;
	return true;
}

/* For the kernel's spelling the glob is too wide: point_is_tracepoint_named() decides. */
static void select_tracepoint(const struct point *point, GStrvBuilder *globs)
{
	g_autoptr(GString) glob = g_string_new(point->text);

	if (g_str_has_prefix(glob->str, KERNEL_PREFIX)) {
		g_string_replace(glob, KERNEL_PREFIX, "*", 1);
		g_string_replace(glob, "_", "?", 0);
	}
	if (point->is_tracepoint)
		g_strv_builder_add(globs, glob->str);
}

static bool check_name(const GArray *specs, const struct spec *spec, GError **error)
{
	for (const struct spec *other = (void *)specs->data; other < spec; other++)
		if (g_str_equal(other->name, spec->name))
			return fail(error, ERROR_USAGE,
			            "that name is taken; write 'OTHER start %s'", spec->start.text);
	return true;
}

GArray *specs_parse(char **texts, struct selection *selection, GError **error)
{
	g_autoptr(GArray) specs = g_array_new(false, true, sizeof(struct spec));
	g_autoptr(GPtrArray) globs = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GStrvBuilder) events = g_strv_builder_new();
	g_autoptr(GStrvBuilder) values = g_strv_builder_new();

	g_array_set_clear_func(specs, clear_spec);
	for (; texts && *texts; texts++) {
		g_array_set_size(specs, specs->len + 1);

		struct spec *spec = &g_array_index(specs, struct spec, specs->len - 1);
		if (!parse(spec, *texts, error) || !check_name(specs, spec, error) ||
		    !select_function(&spec->start, globs, error) ||
		    !select_function(&spec->end, globs, error)) {
			g_prefix_error(error, "--trace '%s': ", *texts);
			return NULL;
		}
		select_tracepoint(&spec->start, events);
		select_tracepoint(&spec->end, events);
		if (spec_samples_calls(spec))
			g_strv_builder_add(values, spec->start.text);
	}
	g_ptr_array_add(globs, NULL);
	selection->functions = (char **)g_ptr_array_free(g_steal_pointer(&globs), false);
	selection->events = g_strv_builder_end(events);
	selection->values = g_strv_builder_end(values);
	selection->option = "--trace";
	return g_steal_pointer(&specs);
}

void specs_clear_selection(struct selection *selection)
{
	g_clear_pointer(&selection->functions, g_strfreev);
	g_clear_pointer(&selection->events, g_strfreev);
	g_clear_pointer(&selection->values, g_strfreev);
}

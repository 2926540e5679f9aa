#include "events/choice.h"

#include <fnmatch.h>
#include <string.h>

#define SPACES " \t\n"

void choice_free(struct choice *choice)
{
	g_clear_pointer(&choice->fields, event_type_free);
	g_clear_pointer(&choice->filter, filter_free);
	g_free(choice->glob);
	g_free(choice->text);
	g_free(choice);
}

static char *take_span(const char **at, size_t size)
{
	char *word = g_strndup(*at, size);

	*at += size + strspn(*at + size, SPACES);
	return word;
}

static enum pwire_type type_called(const char *name)
{
	static const char *const names[] = {
		[PWIRE_TYPE_UNSIGNED] = "unsigned", [PWIRE_TYPE_SIGNED] = "int",
		[PWIRE_TYPE_BOOL] = "bool",         [PWIRE_TYPE_POINTER] = "pointer",
		[PWIRE_TYPE_DOUBLE] = "double",     [PWIRE_TYPE_STRING] = "string",
	};

	for (size_t type = 0; type < G_N_ELEMENTS(names); type++)
		if (names[type] && g_ascii_strcasecmp(name, names[type]) == 0)
			return type;
	return PWIRE_TYPE_NONE;
}

/* [TYPE] NAME */
static bool take_field(struct choice *choice, const char **at, GError **error)
{
	const char *start = *at += strspn(*at, SPACES);
	g_autofree char *first = take_span(at, strspn(*at, NAME_LETTERS));
	g_autofree char *second = take_span(at, strspn(*at, NAME_LETTERS));
	const char *name = *second ? second : first;

	if (*second && !type_called(first))
		return fail_at(error, choice->text, start,
		               "expected string, int, unsigned, pointer, bool or double");
	if (!*name || event_type_find_field(choice->fields, name) >= 0)
		return fail_at(error, choice->text, start, "expected a new name for a field");
	if (choice->fields->field_count == PWIRE_MAX_FIELDS)
		return fail_at(error, choice->text, start, "an event has at most %d fields",
		               PWIRE_MAX_FIELDS);
	event_type_add_field(choice->fields, *second ? type_called(first) : PWIRE_TYPE_NONE, name,
	                     *second ? first : "");
	return true;
}

static bool take_fields(struct choice *choice, const char **at, GError **error)
{
	choice->fields = event_type_new(PWIRE_KIND_USDT, choice->glob);
	do {
		++*at;
		if (!take_field(choice, at, error))
			return false;
	} while (**at == ',');
	if (**at != ')')
		return fail_at(error, choice->text, *at, "expected ',' or ')'");
	g_free(take_span(at, 1));
	return true;
}

static bool take_choice(struct choice *choice, GError **error)
{
	const char *at = choice->text + strspn(choice->text, SPACES);

	choice->glob = take_span(&at, strcspn(at, SPACES "("));
	if (!*choice->glob)
		return fail_at(error, choice->text, at, "expected an event, as provider:name");
	if (*at == '(' && !take_fields(choice, &at, error))
		return false;
	if (!*at)
		return true;
	if (g_ascii_strncasecmp(at, "if", 2) != 0 || strspn(at, NAME_LETTERS) != 2)
		return fail_at(error, choice->text, at, "expected 'if' and then a filter");
	choice->condition = at + 2 + strspn(at + 2, SPACES);
	choice->filter = filter_parse(choice->text, at + 2 - choice->text, error);
	return choice->filter;
}

struct choice *choice_parse(const char *text, GError **error)
{
	AUTO(choice) choice = g_new0(struct choice, 1);

	choice->text = g_strdup(text);
	return take_choice(choice, error) ? g_steal_pointer(&choice) : NULL;
}

bool choice_matches(const struct choice *choice, const char *name)
{
	const char *colon = strchr(choice->glob, ':') ? NULL : strchr(name, ':');
	g_autofree char *provider = colon ? g_strndup(name, colon - name) : NULL;

	return fnmatch(choice->glob, name, 0) == 0 ||
	       (colon && (fnmatch(choice->glob, provider, 0) == 0 ||
	                  fnmatch(choice->glob, colon + 1, 0) == 0));
}

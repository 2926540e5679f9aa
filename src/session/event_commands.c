/* event_commands.c: the commands that list, switch and filter tracepoints and USDT probes. */
#include <errno.h>

#include "base/error.h"
#include "base/escape.h"
#include "base/lock.h"
#include "events/format.h"
#include "events/table.h"
#include "plan/event_listing.h"
#include "session/commands.h"

struct matches {
	struct event_table *all;
	GPtrArray *types;
};

static void matches_clear(struct matches *matches)
{
	g_ptr_array_unref(matches->types);
	event_table_free(matches->all);
}

#define AUTO_MATCHES __attribute__((cleanup(matches_clear))) struct matches

static int compare_names(const void *left, const void *right)
{
	return strcmp((*(const struct event_type *const *)left)->name,
	              (*(const struct event_type *const *)right)->name);
}

/* In order of name. Call it as the planning thread. */
static struct matches find_matches(struct session *session, const struct choice *choice)
{
	struct matches matches = { planner_all_events(session->planner, choice),
		                   g_ptr_array_new() };
	const struct event_entry *entry;

	for (uint32_t id = 0; (entry = event_table_get(matches.all, id)); id++)
		if (choice_matches(choice, entry->type->name))
			g_ptr_array_add(matches.types, entry->type);
	g_ptr_array_sort(matches.types, compare_names);
	return matches;
}

static bool refuse_glob(const char *glob, GError **error)
{
	return refuse(error, EINVAL, "'%s' matches no event; the command 'events' lists them",
	              glob);
}

static bool suits_any(const struct choice *choice, const GPtrArray *types, GError **error)
{
	for (guint i = 0; choice->filter && i < types->len; i++) {
		AUTO(filter)
		bound = filter_bind(choice->filter, types->pdata[i],
		                    i + 1 == types->len ? error : NULL);

		if (bound)
			return true;
	}
	return types->len ? !choice->filter : refuse_glob(choice->glob, error);
}

/* Sets `*has_usdt` if it matches such a probe, which is part of a plan. */
static bool check_choice(struct session *session, const char *text, enum amendment amendment,
                         bool *has_usdt, GError **error)
{
	AUTO(choice) choice = choice_parse(text, error);

	if (!choice)
		return false;
	if (choice->filter && amendment == AMEND_DISABLE)
		return fail(error, ERROR_USAGE,
		            "'disable' takes no filter; 'event-filter' says which events to keep");

	LOCKED(&session->planning);
	AUTO_MATCHES matches = find_matches(session, choice);

	for (guint i = 0; i < matches.types->len; i++)
		*has_usdt |=
			((struct event_type *)matches.types->pdata[i])->kind == PWIRE_KIND_USDT;
	return suits_any(choice, matches.types, error);
}

static void amend_one(struct session *session, const char *text, enum amendment amendment)
{
	LOCKED(&session->planning);
	struct event_table *table = planner_events(session->planner);
	struct choice *choice = choice_parse(text, NULL);

	if (amendment == AMEND_ENABLE && choice->filter)
		event_table_amend(table, choice_parse(text, NULL), AMEND_FILTER);
	event_table_amend(table, choice, amendment);
}

static bool amend(struct session *session, char **texts, enum amendment amendment, GError **error)
{
	const struct selection *selection = planner_selection(session->planner);
	bool has_usdt = false;

	for (char **text = texts; *text; text++)
		if (!check_choice(session, *text, amendment, &has_usdt, error))
			return false;
	/* What has fired so far is judged by the filters of its own time. */
	session->kind->flush(session);
	for (char **text = texts; *text; text++)
		amend_one(session, *text, amendment);
	return amendment == AMEND_FILTER ||
	       session_reselect(session, has_usdt ? selection : NULL, NULL, error);
}

/* A filter may be part of an operand, or follow them all: `enable net disk if bytes > 0`. */
static bool enable(void *session, char **words, G_GNUC_UNUSED GString *reply, GError **error)
{
	size_t count = 1;

	while (words[count] && g_ascii_strcasecmp(words[count], "if") != 0)
		count++;

	g_autofree char *condition = g_strjoinv(" ", words + count);
	g_auto(GStrv) texts = g_new0(char *, count + 1);

	for (size_t i = 0; i < count; i++)
		texts[i] = g_strjoin(" ", words[i], *condition ? condition : NULL, NULL);
	return amend(session, texts, AMEND_ENABLE, error);
}

static bool disable(void *session, char **words, G_GNUC_UNUSED GString *reply, GError **error)
{
	return amend(session, words, AMEND_DISABLE, error);
}

static bool set_filter(void *session, char **words, G_GNUC_UNUSED GString *reply, GError **error)
{
	g_autofree char *condition = g_strstrip(g_strjoinv(" ", words + 1));
	bool clears = !*condition || g_str_equal(condition, "0");
	g_autofree char *text = g_strconcat(*words, clears ? NULL : " if ", condition, NULL);

	return amend(session, (char *[]){ text, NULL }, AMEND_FILTER, error);
}

typedef void type_printer(struct session *session, const struct event_type *type, GString *reply);

/* Markers of one name may differ in their formats, and are one event here. */
static bool print_types(struct session *session, const char *glob, type_printer *print,
                        GString *reply, GError **error)
{
	LOCKED(&session->planning);
	AUTO_MATCHES matches =
		find_matches(session, &(struct choice){ .glob = (char *)glob ?: "*" });
	void **types = matches.types->pdata;

	for (guint i = 0; i < matches.types->len; i++)
		if (i == 0 || compare_names(&types[i - 1], &types[i]) != 0)
			print(session, types[i], reply);
	return matches.types->len || !glob || refuse_glob(glob, error);
}

static void print_state(struct session *session, const struct event_type *type, GString *reply)
{
	g_autoptr(GString) condition = g_string_new(NULL);
	bool is_on = event_table_would_take(planner_events(session->planner), type, condition);

	append_printable(reply, type->name);
	g_string_append(reply, is_on ? "\ton" : "\toff");
	if (condition->len)
		append_printable(g_string_append_c(reply, '\t'), condition->str);
	g_string_append_c(reply, '\n');
}

static bool list(void *session, char **words, GString *reply, GError **error)
{
	return print_types(session, *words, print_state, reply, error);
}

static void print_format(G_GNUC_UNUSED struct session *session, const struct event_type *type,
                         GString *reply)
{
	append_event_format(reply, type);
}

static bool describe(void *session, char **words, GString *reply, GError **error)
{
	return print_types(session, *words, print_format, reply, error);
}

const struct control_command event_commands[] = {
	{ "events", "[GLOB]", "List the events, each with its state and filter", 0, 1, list },
	{ "format", "GLOB", "Show their fields", 1, 1, describe },
	{ "enable", "GLOB... [if FILTER]", "Record these events", 1, ANY_COUNT, enable },
	{ "disable", "GLOB...", "Record them no more", 1, ANY_COUNT, disable },
	{ "event-filter", "GLOB [FILTER]", "Record them only on this condition, or on none", 1,
	  ANY_COUNT, set_filter },
	{ 0 },
};

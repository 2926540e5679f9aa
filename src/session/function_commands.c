/* function_commands.c: the commands that list functions, and choose among them as ftrace does. */
#include <errno.h>

#include "base/error.h"
#include "base/escape.h"
#include "base/lock.h"
#include "session/commands.h"

#define MODULE_COMMAND ":mod:"

struct planner *session_try_out(struct session *session, char **functions)
{
	const struct selection *now = planner_selection(session->planner);

	return planner_sibling(session->planner,
	                       &(struct selection){ .functions = functions,
	                                            .libraries = now->libraries,
	                                            .no_libcalls = now->no_libcalls,
	                                            .option = "the glob" });
}

/* Only those that can be traced count. `reply` may be NULL. */
static guint list_functions(struct planner *planner, GString *reply)
{
	g_autoptr(GArray) list = planner_list_programs(planner);
	guint count = 0;

	for (guint i = 0; i < list->len; i++) {
		const struct listed_function *listed =
			&g_array_index(list, struct listed_function, i);
		const struct function *function = listed->function;

		if (!listed->method || function->is_unrecorded)
			continue;
		count++;
		if (!reply)
			continue;
		append_printable(reply, function->symbol);
		if (!planner_is_program(function->module)) {
			append_printable(g_string_append(reply, " ["), function->module->name);
			g_string_append_c(reply, ']');
		}
		g_string_append_c(reply, '\n');
	}
	return count;
}

static guint list_matching(struct session *session, char **globs, GString *reply)
{
	LOCKED(&session->planning);
	AUTO(planner) trial = session_try_out(session, globs);

	return list_functions(trial, reply);
}

static bool check_globs(struct session *session, char **functions, GError **error)
{
	LOCKED(&session->planning);
	AUTO(planner) trial = session_try_out(session, functions);
	g_autoptr(GArray) list = planner_list_programs(trial);
	g_autofree char *miss = planner_first_miss(trial);

	if (miss)
		return refuse(error, EINVAL, "%s", miss);
	if (!list->len || list_functions(trial, NULL))
		return true;

	const struct listed_function *first = &g_array_index(list, struct listed_function, 0);
	return refuse(error, EINVAL, "%s cannot be traced: %s", first->function->symbol,
	              first->reason);
}

/* The kernel writes NAME:mod:MODULE for NAME@MODULE. */
static char *own_spelling(const char *word)
{
	GString *glob = g_string_new(word);

	g_string_replace(glob, MODULE_COMMAND, "@", 1);
	return g_string_free(glob, false);
}

static const char *unsigned_glob(const char *glob)
{
	return glob + (*glob == '!' || *glob == '+');
}

struct edit {
	GPtrArray *globs;   /* the list as it is to be */
	GPtrArray *checked; /* the new ones, without their signs */
	bool removes;
};

static void edit_clear(struct edit *edit)
{
	g_ptr_array_unref(edit->globs);
	g_ptr_array_unref(edit->checked);
}

static void edit_add(struct edit *edit, const char *word)
{
	g_autofree char *glob = own_spelling(unsigned_glob(word));

	if (!*word)
		return;
	for (guint i = edit->globs->len; i-- > 0;)
		if (g_str_equal(unsigned_glob(edit->globs->pdata[i]), glob))
			g_ptr_array_remove_index(edit->globs, i);
	g_ptr_array_add(edit->globs, g_strconcat(*word == '!' ? "!" : "", glob, NULL));
	g_ptr_array_add(edit->checked, g_steal_pointer(&glob));
	edit->removes |= *word == '!';
}

static char **terminated(GPtrArray *texts)
{
	g_ptr_array_add(texts, NULL);
	return texts->len > 1 ? (char **)texts->pdata : NULL;
}

/* Leaves NULL in `*result` for a list that names no function any more. */
static bool edit_list(struct session *session, char **old, char **words, GStrv *result,
                      GError **error)
{
	__attribute__((cleanup(edit_clear))) struct edit edit = {
		.globs = g_ptr_array_new_with_free_func(g_free),
		.checked = g_ptr_array_new_with_free_func(g_free),
	};

	for (; unsigned_glob(*words) != *words && old && *old; old++)
		g_ptr_array_add(edit.globs, g_strdup(*old));
	for (; *words; words++)
		edit_add(&edit, *words);

	char **globs = terminated(edit.globs), **checked = terminated(edit.checked);
	if (checked && !check_globs(session, checked, error))
		return false;
	*result = edit.removes && !list_matching(session, globs, NULL) ? NULL : g_strdupv(globs);
	return true;
}

static bool print_globs(char **globs, GString *reply)
{
	for (; globs && *globs; globs++) {
		append_printable(reply, *globs);
		g_string_append_c(reply, '\n');
	}
	return true;
}

static bool names_functions(const struct selection *selection)
{
	return selection->all_functions || selection->functions;
}

static bool filter(void *context, char **words, GString *reply, GError **error)
{
	struct session *session = context;
	struct selection next = *planner_selection(session->planner);
	g_auto(GStrv) globs = NULL;

	if (!*words)
		return print_globs(next.functions, reply);
	if (!edit_list(session, next.functions, words, &globs, error))
		return false;
	next.all_functions = !globs && names_functions(&next);
	next.functions = globs;
	return session_reselect(session, &next, NULL, error);
}

static bool notrace(void *context, char **words, GString *reply, GError **error)
{
	struct session *session = context;
	struct selection next = *planner_selection(session->planner);
	g_auto(GStrv) globs = NULL;

	if (!*words)
		return print_globs(next.excluded, reply);
	if (!edit_list(session, next.excluded, words, &globs, error))
		return false;
	next.excluded = globs;
	return session_reselect(session, &next, NULL, error);
}

static const char *tracer_of(const struct session *session)
{
	const struct selection *now = planner_selection(session->planner);

	if (now->no_functions || !(names_functions(now) || now->wanted || now->values))
		return "nop";
	return session->shows_no_graph ? "function" : "function_graph";
}

static bool tracer(void *context, char **words, GString *reply, GError **error)
{
	struct session *session = context;
	struct selection next = *planner_selection(session->planner);

	if (!*words) {
		g_string_append_printf(reply, "%s\n", tracer_of(session));
		return true;
	}

	g_autofree char *name = g_ascii_strdown(*words, -1);
	if (!g_strv_contains((const char *[]){ "nop", "function", "function_graph", NULL }, name))
		return fail(error, ERROR_USAGE,
		            "'%s' is not one of nop, function and function_graph", *words);
	next.no_functions = g_str_equal(name, "nop");
	next.all_functions |= !next.no_functions && !next.functions;
	session->shows_no_graph = g_str_equal(name, "function");
	return session_reselect(session, &next, NULL, error);
}

static bool list_selected(void *context, G_GNUC_UNUSED char **words, GString *reply,
                          G_GNUC_UNUSED GError **error)
{
	struct session *session = context;
	LOCKED(&session->planning);

	list_functions(session->planner, reply);
	return true;
}

static bool list_available(void *session, char **words, GString *reply,
                           G_GNUC_UNUSED GError **error)
{
	list_matching(session, *words ? words : NULL, reply);
	return true;
}

static void print_list(GString *reply, const char *key, char **globs)
{
	g_autofree char *joined = globs && *globs ? g_strjoinv(" ", globs) : NULL;

	if (!joined)
		return;
	g_string_append_printf(reply, "%s: ", key);
	append_printable(reply, joined);
	g_string_append_c(reply, '\n');
}

static bool print_status(void *context, G_GNUC_UNUSED char **words, GString *reply,
                         G_GNUC_UNUSED GError **error)
{
	struct session *session = context;
	const struct selection *now = planner_selection(session->planner);
	LOCKED(&session->planning);

	g_string_append_printf(reply, "tracer: %s\nfunctions: %u\n", tracer_of(session),
	                       list_functions(session->planner, NULL));
	print_list(reply, "filter", now->functions);
	print_list(reply, "notrace", now->excluded);
	return true;
}

const struct control_command function_lists[] = {
	{ "status", "", NULL, 0, 0, print_status },
	{ "functions", "", "List the functions that are selected", 0, 0, list_selected },
	{ "available", "[GLOB...]", "List those that could be", 0, ANY_COUNT, list_available },
	{ 0 },
};

const struct control_command function_commands[] = {
	{ "filter", "[[+|!]GLOB...]", "Trace only these functions; + adds, ! takes out, '' clears",
	  0, ANY_COUNT, filter },
	{ "notrace", "[[+|!]GLOB...]", "Never trace these", 0, ANY_COUNT, notrace },
	{ "tracer", "[NAME]", "Trace no functions (nop), or do (function, function_graph)", 0, 1,
	  tracer },
	{ 0 },
};

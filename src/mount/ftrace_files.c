/* ftrace_files.c: the files at the top of the mount. */
#include "mount/files.h"

/* No file here has a subject. */
#define READER(name)                                                                               \
	static bool name(G_GNUC_UNUSED struct remote *remote, G_GNUC_UNUSED const char *subject,   \
	                 GString *text, G_GNUC_UNUSED GError **error)

READER(read_available_functions)
{
	return ASK(remote, text, error, "available");
}

READER(read_function_count)
{
	g_auto(GStrv) lines = ask_for_lines(remote, "available", NULL, error);

	if (lines)
		g_string_append_printf(text, "%u\n", g_strv_length(lines));
	return lines;
}

/* The kernel says how many callbacks each has. */
READER(read_enabled_functions)
{
	g_auto(GStrv) lines = ask_for_lines(remote, "functions", NULL, error);

	for (char **line = lines; line && *line; line++)
		g_string_append_printf(text, "%s (1)\n", *line);
	return lines;
}

/* The session keeps globs, and the kernel shows what they have matched. */
static bool read_list(struct remote *remote, const char *command, const char *if_empty,
                      GString *text, GError **error)
{
	g_auto(GStrv) globs = ask_for_lines(remote, command, NULL, error);
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	if (!globs || !*globs) {
		g_string_append(text, if_empty);
		return globs;
	}
	g_strv_builder_add(builder, "available");
	g_strv_builder_addv(builder, (const char **)globs);

	g_auto(GStrv) words = g_strv_builder_end(builder);
	return ask(remote, (const char *const *)words, text, error);
}

static bool write_list(struct remote *remote, const char *command, char **words, bool replaces,
                       GError **error)
{
	g_autoptr(GPtrArray) request = g_ptr_array_new_with_free_func(g_free);

	g_ptr_array_add(request, g_strdup(command));
	if (replaces)
		g_ptr_array_add(request, g_strdup(""));
	for (; *words; words++)
		g_ptr_array_add(request, g_strconcat(**words == '!' ? "" : "+", *words, NULL));
	g_ptr_array_add(request, NULL);
	return ask(remote, (const char *const *)request->pdata, NULL, error);
}

READER(read_filter)
{
	return read_list(remote, "filter", "#### all functions enabled ####\n", text, error);
}

/* The command alone would start a tracer where none was ever chosen. */
static bool write_filter(struct remote *remote, char **words, bool replaces, GError **error)
{
	g_autofree char *tracer = ask_for_status(remote, "tracer", "", error);

	return tracer &&
	       (!g_str_equal(tracer, "nop") || ASK(remote, NULL, error, "tracer", "nop")) &&
	       write_list(remote, "filter", words, replaces, error);
}

READER(read_notrace)
{
	return read_list(remote, "notrace", "#### no functions disabled ####\n", text, error);
}

static bool write_notrace(struct remote *remote, char **words, bool replaces, GError **error)
{
	return write_list(remote, "notrace", words, replaces, error);
}

READER(read_available_tracers)
{
	g_string_append(text, "function_graph function nop\n");
	return true;
}

READER(read_tracer)
{
	g_autofree char *tracer = ask_for_status(remote, "tracer", "nop", error);

	if (tracer)
		g_string_append_printf(text, "%s\n", tracer);
	return tracer;
}

/* As in the kernel, another tracer starts with an empty buffer. */
static bool write_tracer(struct remote *remote, G_GNUC_UNUSED const char *subject, const char *line,
                         GError **error)
{
	g_autofree char *tracer = ask_for_status(remote, "tracer", "", error);

	if (!tracer || !ASK(remote, NULL, error, "tracer", line))
		return false;
	return g_ascii_strcasecmp(tracer, line) == 0 || follower_skip(remote->follower, error);
}

READER(read_tracing_on)
{
	g_autofree char *state = ask_for_status(remote, "tracing", "on", error);

	g_string_append(text, g_strcmp0(state, "on") == 0 ? "1\n" : "0\n");
	return state;
}

static bool write_tracing_on(struct remote *remote, G_GNUC_UNUSED const char *subject,
                             const char *line, GError **error)
{
	bool on;

	return parse_switch(line, UINT64_MAX, &on, error) &&
	       ASK(remote, NULL, error, on ? "on" : "off");
}

READER(read_trace)
{
	return follower_show(remote->follower, text, error);
}

static bool clear_trace(struct remote *remote, G_GNUC_UNUSED char **words, bool replaces,
                        GError **error)
{
	return !replaces || follower_skip(remote->follower, error);
}

READER(read_failures)
{
	for (const GList *failure = remote->failures.head; failure; failure = failure->next)
		g_string_append(text, failure->data);
	return true;
}

static bool clear_failures(struct remote *remote, G_GNUC_UNUSED char **words, bool replaces,
                           G_GNUC_UNUSED GError **error)
{
	if (replaces)
		g_queue_clear_full(&remote->failures, g_free);
	return true;
}

static const struct file top_files[] = {
	{ "available_events", .read = read_available_events },
	{ "available_filter_functions", .read = read_available_functions },
	{ "available_tracers", .read = read_available_tracers },
	{ "current_tracer", read_tracer, .write_line = write_tracer },
	{ "dyn_ftrace_total_info", .read = read_function_count },
	{ "enabled_functions", .read = read_enabled_functions },
	{ "error_log", read_failures, .write_words = clear_failures },
	{ "events", .children = event_files, .list = list_providers },
	{ "kmemtrace", .children = kmemtrace_files },
	{ "kstats", .children = kstats_files, .list = list_histograms },
	{ "set_event", read_set_event, .write_words = write_set_event },
	{ "set_ftrace_filter", read_filter, .write_words = write_filter },
	{ "set_ftrace_notrace", read_notrace, .write_words = write_notrace },
	{ "trace", read_trace, .write_words = clear_trace },
	{ "trace_pipe", .is_pipe = true },
	{ "tracing_on", read_tracing_on, .write_line = write_tracing_on },
	{ 0 },
};

const struct file root_folder = { "/", .children = top_files };

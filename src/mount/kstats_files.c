/* kstats_files.c: the folders `kstats`, of histograms, and `kmemtrace`, of allocations. */
#include <errno.h>

#include "mount/files.h"
#include "trace/format.h"

#define SPACES " \t"

static bool read_histogram(struct remote *remote, const char *name, GString *text, GError **error)
{
	return ASK(remote, text, error, "show", name);
}

static bool write_histogram(struct remote *remote, const char *name, const char *line,
                            GError **error)
{
	g_autofree char *command = g_ascii_strdown(line, -1);

	if (!g_strv_contains((const char *[]){ "start", "stop", "reset", NULL }, command))
		return refuse(error, EINVAL, "'%s' is not one of start, stop and reset", line);
	return ASK(remote, NULL, error, command, name);
}

bool list_histograms(struct remote *remote, G_GNUC_UNUSED const char *subject, GArray *entries,
                     GError **error)
{
	static const struct file file = { "kstats", read_histogram, .write_line = write_histogram };
	g_auto(GStrv) names = ask_for_lines(remote, "histograms", NULL, error);

	for (char **name = names; name && *name; name++)
		add_entry(entries, *name, &file, *name);
	return names;
}

static bool read_control(struct remote *remote, G_GNUC_UNUSED const char *subject, GString *text,
                         GError **error)
{
	g_auto(GStrv) names = ask_for_lines(remote, "specs", NULL, error);

	for (char **name = names; name && *name; name++)
		g_string_append_printf(text, "%s\n", *name);
	return names;
}

static bool write_control(struct remote *remote, G_GNUC_UNUSED const char *subject,
                          const char *line, GError **error)
{
	g_autofree char *command = g_ascii_strdown(line, strcspn(line, SPACES));
	const char *rest = line + strlen(command) + strspn(line + strlen(command), SPACES);
	g_autofree char *name = g_shell_unquote(rest, NULL);

	if (*rest && g_str_equal(command, "trace"))
		return ASK(remote, NULL, error, command, rest);
	if (*rest && name && g_str_equal(command, "remove"))
		return ASK(remote, NULL, error, command, name);
	return refuse(error, EINVAL, "'%s' is neither 'trace SPEC' nor 'remove NAME'", line);
}

const struct file kstats_files[] = {
	{ "_control", read_control, .write_line = write_control },
	{ 0 },
};

static bool read_enabled(struct remote *remote, G_GNUC_UNUSED const char *subject, GString *text,
                         GError **error)
{
	g_autofree char *state = ask_for_status(remote, "heap", "off", error);

	g_string_append(text, g_strcmp0(state, "on") == 0 ? "1\n" : "0\n");
	return state;
}

static bool write_enabled(struct remote *remote, G_GNUC_UNUSED const char *subject,
                          const char *line, GError **error)
{
	bool on;

	return parse_switch(line, UINT32_MAX, &on, error) &&
	       ASK(remote, NULL, error, "heap", on ? "on" : "off");
}

static bool read_overruns(struct remote *remote, G_GNUC_UNUSED const char *subject, GString *text,
                          GError **error)
{
	g_autofree char *count = ask_for_status(remote, "lost events", "0", error);

	if (count)
		g_string_append_printf(text, "%s\n", count);
	return count;
}

/* Allocations go to the trace, so its version is theirs. */
static bool read_version(G_GNUC_UNUSED struct remote *remote, G_GNUC_UNUSED const char *subject,
                         GString *text, G_GNUC_UNUSED GError **error)
{
	g_string_append_printf(text, "%d\n", TRACE_VERSION);
	return true;
}

const struct file kmemtrace_files[] = {
	{ "abi_version", .read = read_version },
	{ "enabled", read_enabled, .write_line = write_enabled },
	{ "total_overruns", .read = read_overruns },
	{ 0 },
};

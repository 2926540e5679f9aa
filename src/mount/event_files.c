/* event_files.c: the folder `events`. A subject is a glob for the events below; NULL for all. */
#include "mount/files.h"

/* The columns of the command `events`. */
enum {
	NAME,
	STATE,
	CONDITION,
};

/* Of GStrv; NULL on failure. */
static GPtrArray *ask_for_events(struct remote *remote, const char *glob, GError **error)
{
	g_auto(GStrv) lines = ask_for_lines(remote, "events", glob, error);
	GPtrArray *rows = lines ? g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev) : NULL;

	for (char **line = lines; line && *line; line++)
		if (strchr(*line, '\t'))
			g_ptr_array_add(rows, g_strsplit(*line, "\t", -1));
	return rows;
}

static const char *cell(const GPtrArray *rows, guint row, int column)
{
	return ((char **)rows->pdata[row])[column];
}

static bool is_on(const GPtrArray *rows, guint row)
{
	return g_str_equal(cell(rows, row, STATE), "on");
}

static bool read_names(struct remote *remote, bool all, GString *text, GError **error)
{
	g_autoptr(GPtrArray) rows = ask_for_events(remote, NULL, error);

	for (guint i = 0; rows && i < rows->len; i++)
		if (all || is_on(rows, i))
			g_string_append_printf(text, "%s\n", cell(rows, i, NAME));
	return rows;
}

bool read_available_events(struct remote *remote, G_GNUC_UNUSED const char *subject, GString *text,
                           GError **error)
{
	return read_names(remote, true, text, error);
}

bool read_set_event(struct remote *remote, G_GNUC_UNUSED const char *subject, GString *text,
                    GError **error)
{
	return read_names(remote, false, text, error);
}

static bool switch_events(struct remote *remote, const char *glob, bool on, GError **error)
{
	g_autoptr(GPtrArray) rows = ask_for_events(remote, glob, error);

	return rows && ((!glob && !rows->len) ||
	                ASK(remote, NULL, error, on ? "enable" : "disable", glob ?: "*"));
}

/* In [!]PROVIDER:NAME, a part that is left out matches all. */
static char *glob_of(const char *word)
{
	word += *word == '!';
	return g_strconcat(*word == ':' ? "*" : "", word, g_str_has_suffix(word, ":") ? "*" : "",
	                   NULL);
}

bool write_set_event(struct remote *remote, char **words, bool replaces, GError **error)
{
	for (char **word = words; *word; word++) {
		g_autofree char *glob = glob_of(*word);

		if (!ASK(remote, NULL, error, "events", glob))
			return false;
	}
	if (replaces && !switch_events(remote, NULL, false, error))
		return false;
	for (; *words; words++) {
		g_autofree char *glob = glob_of(*words);

		if (!switch_events(remote, glob, **words != '!', error))
			return false;
	}
	return true;
}

static bool read_enable(struct remote *remote, const char *glob, GString *text, GError **error)
{
	g_autoptr(GPtrArray) rows = ask_for_events(remote, glob, error);
	guint count = 0;

	if (!rows)
		return false;
	for (guint i = 0; i < rows->len; i++)
		count += is_on(rows, i);
	g_string_append(text, count == 0 ? "0\n" : count == rows->len ? "1\n" : "X\n");
	return true;
}

static bool write_enable(struct remote *remote, const char *glob, const char *line, GError **error)
{
	bool on;

	return parse_switch(line, 1, &on, error) && switch_events(remote, glob, on, error);
}

/* A provider's shows the first filter that any of its events has. */
static bool read_filter(struct remote *remote, const char *glob, GString *text, GError **error)
{
	g_autoptr(GPtrArray) rows = ask_for_events(remote, glob, error);
	const char *condition = NULL;

	for (guint i = 0; rows && i < rows->len && !condition; i++)
		condition = cell(rows, i, CONDITION);
	g_string_append_printf(text, "%s\n", condition ?: "none");
	return rows;
}

static bool write_filter(struct remote *remote, const char *glob, const char *line, GError **error)
{
	return ASK(remote, NULL, error, "event-filter", glob, line);
}

static bool read_format(struct remote *remote, const char *name, GString *text, GError **error)
{
	return ASK(remote, text, error, "format", name);
}

static const struct file files_of_event[] = {
	{ "enable", read_enable, .write_line = write_enable },
	{ "filter", read_filter, .write_line = write_filter },
	{ "format", .read = read_format },
	{ 0 },
};

static bool list_events(struct remote *remote, const char *glob, GArray *entries, GError **error)
{
	static const struct file folder = { "event", .children = files_of_event };
	g_autoptr(GPtrArray) rows = ask_for_events(remote, glob, error);

	for (guint i = 0; rows && i < rows->len; i++)
		add_entry(entries, strchr(cell(rows, i, NAME), ':') + 1, &folder,
		          cell(rows, i, NAME));
	return rows;
}

static const struct file files_of_provider[] = {
	{ "enable", read_enable, .write_line = write_enable },
	{ "filter", read_filter, .write_line = write_filter },
	{ 0 },
};

bool list_providers(struct remote *remote, const char *subject, GArray *entries, GError **error)
{
	static const struct file folder = { "provider", .children = files_of_provider,
		                            .list = list_events };
	g_autoptr(GPtrArray) rows = ask_for_events(remote, subject, error);

	for (guint i = 0; rows && i < rows->len; i++) {
		const char *name = cell(rows, i, NAME);
		size_t size = strcspn(name, ":");
		g_autofree char *provider = g_strndup(name, size);
		g_autofree char *glob = g_strconcat(provider, ":*", NULL);

		if (name[size] && (i == 0 || strncmp(name, cell(rows, i - 1, NAME), size + 1) != 0))
			add_entry(entries, provider, &folder, glob);
	}
	return rows;
}

const struct file event_files[] = {
	{ "enable", read_enable, .write_line = write_enable },
	{ 0 },
};

#include "mount/files.h"

#include <errno.h>

#include "base/error.h"
#include "base/escape.h"

enum {
	LOGGED_FAILURES = 8
};

mode_t file_mode(const struct file *file)
{
	if (file->children)
		return S_IFDIR | 0750;
	return S_IFREG | (file->write_line || file->write_words ? 0640 : 0440);
}

void add_entry(GArray *entries, const char *name, const struct file *file, const char *subject)
{
	g_autofree char *plain = g_strdelimit(g_strdup(name), "/", '!');
	struct entry entry = { g_intern_string(plain), { file, g_intern_string(subject) } };

	if (name[strspn(name, ".")] && strlen(name) <= NAME_MAX)
		g_array_append_val(entries, entry);
}

GArray *list_folder(struct remote *remote, struct node folder, GError **error)
{
	g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct entry));

	for (const struct file *file = folder.file->children; file->name; file++)
		add_entry(entries, file->name, file, folder.subject);
	if (folder.file->list && !folder.file->list(remote, folder.subject, entries, error))
		return NULL;
	return g_steal_pointer(&entries);
}

bool ask(struct remote *remote, const char *const *words, GString *text, GError **error)
{
	g_autoptr(GString) reply = control_ask(remote->address, words, remote->cancel, error);

	if (reply && text)
		g_string_append(text, reply->str);
	return reply;
}

GStrv ask_for_lines(struct remote *remote, const char *command, const char *operand, GError **error)
{
	g_autoptr(GString) reply = g_string_new(NULL);
	g_autoptr(GError) cause = NULL;

	if (!ASK(remote, reply, &cause, command, operand) &&
	    !g_error_matches(cause, PROBEWIRE_ERROR, ERROR_USAGE)) {
		g_propagate_error(error, g_steal_pointer(&cause));
		return NULL;
	}
	return g_strsplit(g_strchomp(reply->str), "\n", -1);
}

char *ask_for_status(struct remote *remote, const char *key, const char *otherwise, GError **error)
{
	g_auto(GStrv) lines = ask_for_lines(remote, "status", NULL, error);
	g_autofree char *prefix = g_strconcat(key, ": ", NULL);

	for (char **line = lines; line && *line; line++)
		if (g_str_has_prefix(*line, prefix))
			return g_strdup(*line + strlen(prefix));
	return lines ? g_strdup(otherwise) : NULL;
}

bool parse_switch(const char *line, uint64_t most, bool *on, GError **error)
{
	guint64 number;

	if (!g_ascii_string_to_unsigned(line + (*line == '+'), 10, 0, most, &number, NULL))
		return refuse(error, EINVAL, "'%s' is neither 0 nor 1", line);
	*on = number;
	return true;
}

void log_failure(struct remote *remote, const struct file *file, const GError *error)
{
	g_auto(GStrv) lines = g_strsplit(error->message, "\n", -1);
	GString *text = g_string_new(file->name);

	g_string_append(text, ": ");
	for (char **line = lines; *line; line++) {
		append_printable(text, *line);
		g_string_append_c(text, '\n');
	}
	g_queue_push_tail(&remote->failures, g_string_free(text, false));
	if (remote->failures.length > LOGGED_FAILURES)
		g_free(g_queue_pop_head(&remote->failures));
}

#include "mount/handle.h"

#include <errno.h>

#define SPACES " \t\r\n"

enum {
	LONGEST_WORD = 1 << 16
};

struct handle *handle_new(struct node node, bool truncates)
{
	struct handle handle = { node, g_string_new(NULL), g_string_new(NULL),
		                 .replaces = truncates && node.file->write_words };

	return g_memdup2(&handle, sizeof(handle));
}

void handle_free(struct handle *handle)
{
	g_string_free(handle->text, true);
	g_string_free(handle->word, true);
	g_free(handle);
}

static bool write_lines(struct remote *remote, struct node node, const char *text, GError **error)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	if (!node.file->write_line || !text[strspn(text, SPACES)])
		return refuse(error, EINVAL,
		              node.file->write_line ? "it needs a value" : "it is read-only");
	for (char **line = lines; *line; line++)
		if (*g_strstrip(*line) &&
		    !node.file->write_line(remote, node.subject, *line, error))
			return false;
	return true;
}

/* Uses up the first `size` bytes of what has been written. */
static bool write_words(struct remote *remote, struct handle *handle, size_t size, GError **error)
{
	g_autofree char *text = g_strndup(handle->word->str, size);
	g_autoptr(GPtrArray) words = g_ptr_array_new();

	g_string_erase(handle->word, 0, size);
	for (char *rest = text, *word; (word = strsep(&rest, SPACES));)
		if (*word)
			g_ptr_array_add(words, word);
	if (!words->len && !handle->replaces)
		return true;
	g_ptr_array_add(words, NULL);
	handle->has_failed = !handle->node.file->write_words(remote, (char **)words->pdata,
	                                                     handle->replaces, error);
	handle->replaces &= handle->has_failed;
	if (handle->has_failed)
		g_string_truncate(handle->word, 0);
	return !handle->has_failed;
}

bool handle_write(struct handle *handle, struct remote *remote, const char *text, GError **error)
{
	if (!handle->node.file->write_words)
		return write_lines(remote, handle->node, text, error);

	size_t whole = g_string_append(handle->word, text)->len;

	while (whole > 0 && !g_ascii_isspace(handle->word->str[whole - 1]))
		whole--;
	return (!whole && handle->word->len <= LONGEST_WORD) ||
	       write_words(remote, handle, whole ?: handle->word->len, error);
}

bool handle_flush(struct handle *handle, struct remote *remote, GError **error)
{
	return !handle->word->len || write_words(remote, handle, handle->word->len, error);
}

/* A list is not emptied for a write that failed: that would trace every function. */
bool handle_release(struct handle *handle, struct remote *remote, GError **error)
{
	return !handle->replaces || handle->has_failed || write_words(remote, handle, 0, error);
}

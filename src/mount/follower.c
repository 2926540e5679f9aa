#include "mount/follower.h"

#include <sys/inotify.h>

#include "base/compare.h"
#include "base/fd.h"
#include "mount/files.h"
#include "present/ftrace_text.h"

enum {
	EVENTS_AT_ONCE = 100 * 1000 /* and the rest of the block that reaches that */
};

struct follower {
	struct remote *remote;
	char *path; /* NULL until the session has been asked; "" if it writes no file */
	char *tracer;
	int bell;
	uint64_t position; /* the blocks before this offset are gone */

	/* The file as it was when it was last opened, with the blocks by offset; or NULL. */
	struct trace *trace;
	GArray *blocks;
};

struct follower *follower_new(struct remote *remote)
{
	struct follower *follower = g_new0(struct follower, 1);

	follower->remote = remote;
	follower->bell = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	return follower;
}

static void close_trace(struct follower *follower)
{
	g_clear_pointer(&follower->trace, trace_free);
	g_clear_pointer(&follower->blocks, g_array_unref);
}

void follower_free(struct follower *follower)
{
	close_trace(follower);
	fd_clear(&follower->bell);
	g_free(follower->path);
	g_free(follower->tracer);
	g_free(follower);
}

static int compare_offsets(const void *left, const void *right)
{
	return COMPARE(((const struct block_place *)left)->offset,
	               ((const struct block_place *)right)->offset);
}

static int compare_starts(const void *left, const void *right)
{
	return COMPARE(((const struct block_place *)left)->start_ns,
	               ((const struct block_place *)right)->start_ns);
}

static const struct block_place *block_at(const struct follower *follower, guint index)
{
	return &g_array_index(follower->blocks, struct block_place, index);
}

static guint first_unread(const struct follower *follower)
{
	guint index = follower->blocks->len;

	while (index > 0 && block_at(follower, index - 1)->offset >= follower->position)
		index--;
	return index;
}

/* `flush` also brings the file up to date. A session that has ended leaves things as they were. */
static bool ask_session(struct follower *follower, GError **error)
{
	bool is_known = follower->path;
	g_auto(GStrv) file =
		ask_for_lines(follower->remote, "flush", NULL, is_known ? NULL : error);
	char *tracer = ask_for_status(follower->remote, "tracer", "nop", NULL);

	if (file && !is_known)
		follower->path = g_strdup(*file ?: "");
	if (tracer) {
		g_free(follower->tracer);
		follower->tracer = tracer;
	}
	return follower->path;
}

static bool open_trace(struct follower *follower, GError **error)
{
	close_trace(follower);
	if (!*follower->path)
		return true;
	follower->trace = trace_open(follower->path, error);
	if (!follower->trace)
		return false;
	follower->blocks = g_array_copy(follower->trace->blocks);
	g_array_sort(follower->blocks, compare_offsets);
	return true;
}

static bool is_graph(const struct follower *follower)
{
	return g_strcmp0(follower->tracer, "function_graph") == 0;
}

static bool append_blocks(struct follower *follower, guint first, guint end, GString *text,
                          GError **error)
{
	GArray *blocks = g_array_set_size(follower->trace->blocks, 0);

	if (first == end)
		return true;
	g_array_append_vals(blocks, block_at(follower, first), end - first);
	g_array_sort(blocks, compare_starts);
	return append_ftrace_events(text, follower->trace, is_graph(follower), error);
}

bool follower_show(struct follower *follower, GString *text, GError **error)
{
	if (!ask_session(follower, error) || !open_trace(follower, error))
		return false;
	g_string_append_printf(text, "# tracer: %s\n#\n", follower->tracer ?: "nop");
	if (!follower->trace) {
		g_string_append(text, "# this session writes no trace to a regular file\n");
		return true;
	}

	guint oldest = first_unread(follower), end = follower->blocks->len, first = end;
	for (uint64_t events = 0; first > oldest && events < EVENTS_AT_ONCE;)
		events += block_at(follower, --first)->events;
	if (first > oldest)
		g_string_append(text, "# older events are left out here; trace_pipe has them\n#\n");
	append_ftrace_headings(text, is_graph(follower));
	return append_blocks(follower, first, end, text, error);
}

bool follower_skip(struct follower *follower, GError **error)
{
	if (!ask_session(follower, error) || !open_trace(follower, error))
		return false;
	if (follower->trace && follower->blocks->len)
		follower->position = block_at(follower, follower->blocks->len - 1)->offset + 1;
	return true;
}

static bool has_unread(const struct follower *follower)
{
	return follower->trace && first_unread(follower) < follower->blocks->len;
}

/* The bell is set first, so that no write falls between the look and the sleep. */
static bool look_again(struct follower *follower, GError **error)
{
	_Alignas(struct inotify_event) char notices[1024];

	if (!follower->path && !ask_session(follower, error))
		return false;
	while (read(follower->bell, notices, sizeof(notices)) > 0)
		continue;
	inotify_add_watch(follower->bell, follower->path, IN_MODIFY | IN_ONESHOT);
	return open_trace(follower, error);
}

bool follower_take(struct follower *follower, GString *text, GError **error)
{
	if (!has_unread(follower) && !look_again(follower, error))
		return false;
	while (has_unread(follower) && !text->len) {
		guint first = first_unread(follower), end = first;

		for (uint64_t events = 0; end < follower->blocks->len && events < EVENTS_AT_ONCE;)
			events += block_at(follower, end++)->events;
		follower->position = block_at(follower, end - 1)->offset + 1;
		if (!append_blocks(follower, first, end, text, error))
			return false;
		if (!text->len && !has_unread(follower) && !look_again(follower, error))
			return false;
	}
	return true;
}

int follower_bell(const struct follower *follower)
{
	return follower->bell;
}

bool follower_is_at_end(const struct follower *follower)
{
	return !follower->trace || (follower->trace->end.is_known && !has_unread(follower));
}

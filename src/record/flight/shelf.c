#include "record/flight/shelf.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/draft.h"
#include "base/error.h"
#include "base/fd.h"
#include "session/destination.h"

bool shelf_open(struct shelf *shelf, const char *path, int stream, GError **error)
{
	*shelf = (struct shelf){ path, stream, .is_regular = destination_is_regular(path) };
	if (!shelf->is_regular)
		return true;

	AUTO_FD int trial = shelf_begin(shelf, error);

	shelf_discard(shelf);
	return trial >= 0;
}

void shelf_close(struct shelf *shelf)
{
	fd_clear(&shelf->stream);
}

int shelf_begin(struct shelf *shelf, GError **error)
{
	if (!shelf->is_regular) {
		if (shelf->stream < 0)
			fail(error, ERROR_FAILED,
			     "%s takes only one snapshot; name a regular file with -o",
			     shelf->path);
		return g_steal_fd(&shelf->stream);
	}

	/* A symbolic link stays, and leads to the first snapshot. */
	g_autofree char *path = shelf->number ? g_strdup(shelf->path) : link_target(shelf->path);
	int fd = draft_create(path, 0600, &shelf->draft);

	if (fd < 0)
		fail_errno(error, "cannot create %s; name another file with -o", shelf->path);
	return fd;
}

/* NFS has no such rename. */
static bool rename_to_free_name(const char *from, const char *to)
{
	return renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0 ||
	       (errno == EINVAL && link(from, to) == 0 && unlink(from) == 0);
}

/* As for any trace, the previous one is kept as .old. */
static bool take_first_name(const struct shelf *shelf)
{
	g_autofree char *path = link_target(shelf->path), *old = g_strconcat(path, ".old", NULL);

	return (rename(path, old) == 0 || errno == ENOENT) &&
	       rename_to_free_name(shelf->draft, path);
}

char *shelf_keep(struct shelf *shelf, GError **error)
{
	while (shelf->is_regular) {
		uint64_t number = shelf->number + 1;
		g_autofree char *name =
			number == 1 ? g_strdup(shelf->path)
				    : g_strdup_printf("%s.%" PRIu64, shelf->path, number);
		bool is_kept = number == 1 ? take_first_name(shelf)
		                           : rename_to_free_name(shelf->draft, name);

		if (!is_kept && errno != EEXIST) {
			fail_errno(error, "cannot create %s", name);
			return NULL;
		}
		shelf->number = number;
		if (is_kept) {
			g_clear_pointer(&shelf->draft, g_free);
			return g_steal_pointer(&name);
		}
	}
	return g_strdup(shelf->path);
}

void shelf_discard(struct shelf *shelf)
{
	draft_discard(&shelf->draft);
}

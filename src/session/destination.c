#include "session/destination.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/draft.h"
#include "base/error.h"
#include "base/fd.h"

/* These name a descriptor that is open already, even when that is a regular file. */
static bool names_descriptor(const char *path)
{
	return g_str_equal(path, "-") || g_str_has_prefix(path, "/dev/std") ||
	       g_str_has_prefix(path, "/dev/fd/") || g_str_has_prefix(path, "/proc/");
}

bool destination_is_regular(const char *path)
{
	struct stat file;

	return !names_descriptor(path) && (stat(path, &file) || S_ISREG(file.st_mode));
}

int destination_open_stream(const char *path)
{
	return g_str_equal(path, "-") ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
	                              : open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
}

static bool move_aside(struct destination *file, const char *path)
{
	file->old_path = g_strconcat(path, ".old", NULL);
	file->older_path = g_strconcat(file->old_path, ".probewire", NULL);
	if (!g_file_test(file->old_path, G_FILE_TEST_IS_REGULAR) ||
	    rename(file->old_path, file->older_path))
		g_clear_pointer(&file->older_path, g_free);
	return rename(path, file->old_path) == 0;
}

bool destination_open(struct destination *file, const char *path, GError **error)
{
	*file = (struct destination){ .fd = -1 };
	if (!destination_is_regular(path)) {
		file->fd = destination_open_stream(path);
		return file->fd >= 0 ||
		       fail_errno(error, "cannot write to %s; name another file with -o", path);
	}

	/* A symbolic link stays, and leads to the new trace. */
	g_autofree char *target = link_target(path);
	bool exists = access(target, F_OK) == 0;

	if (exists && !move_aside(file, target))
		return fail_errno(error, "cannot keep %s as %s.old; name another file with -o",
		                  path, target);
	file->fd = open(target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (file->fd < 0)
		fail_errno(error, "cannot create %s; name another file with -o", path);
	if (file->fd >= 0 || exists)
		file->path = g_steal_pointer(&target);
	return file->fd >= 0;
}

void destination_undo(struct destination *file)
{
	if (file->path && file->old_path)
		rename(file->old_path, file->path);
	else if (file->path)
		unlink(file->path);
	if (file->older_path)
		rename(file->older_path, file->old_path);
	g_clear_pointer(&file->older_path, g_free);
}

void destination_clear(struct destination *file)
{
	fd_clear(&file->fd);
	g_free(file->path);
	g_free(file->old_path);
	draft_discard(&file->older_path);
}

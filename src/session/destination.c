#include "session/destination.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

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

static bool open_in_place(struct destination *file, const char *path, GError **error)
{
	file->fd = g_str_equal(path, "-") ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
	                                  : open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
	if (file->fd < 0)
		return fail_errno(error, "cannot write to %s; name another file with -o", path);
	return true;
}

bool destination_open(struct destination *file, const char *path, GError **error)
{
	bool exists = access(path, F_OK) == 0;

	*file = (struct destination){ .fd = -1 };
	if (!destination_is_regular(path))
		return open_in_place(file, path, error);

	/* A symbolic link stays, and leads to the new trace. */
	g_autofree char *target = exists ? realpath(path, NULL) : g_strdup(path);
	if (exists) {
		g_autofree char *old_path = g_strconcat(target ?: path, ".old", NULL);

		if (!target || rename(target, old_path))
			return fail_errno(error, "cannot keep %s as %s; name another file with -o",
			                  path, old_path);
		file->old_path = g_steal_pointer(&old_path);
	}
	file->fd = open(target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (file->fd < 0)
		fail_errno(error, "cannot create %s; name another file with -o", path);
	if (file->fd >= 0 || file->old_path)
		file->path = g_steal_pointer(&target);
	return file->fd >= 0;
}

void destination_undo(struct destination *file)
{
	if (file->old_path)
		rename(file->old_path, file->path);
	else if (file->path)
		unlink(file->path);
}

void destination_clear(struct destination *file)
{
	fd_clear(&file->fd);
	g_free(file->path);
	g_free(file->old_path);
}

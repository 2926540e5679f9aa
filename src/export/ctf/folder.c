#include "export/ctf/folder.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/io.h"

#define DRAFT_PREFIX ".draft-"

/* Sets errno on failure. */
typedef bool file_action(int folder, const char *name);

static bool for_each_file(const struct ctf_folder *folder, file_action *act, GError **error)
{
	g_autoptr(GDir) listing = g_dir_open(folder->path, 0, error);

	for (const char *name; listing && (name = g_dir_read_name(listing));)
		if (!act(folder->fd, name))
			return fail_errno(error, "cannot replace %s/%s", folder->path, name);
	return listing;
}

static bool remove_if_draft(int folder, const char *name)
{
	return !g_str_has_prefix(name, DRAFT_PREFIX) || unlinkat(folder, name, 0) == 0;
}

static bool remove_unless_draft(int folder, const char *name)
{
	return g_str_has_prefix(name, DRAFT_PREFIX) || unlinkat(folder, name, 0) == 0;
}

static bool reveal_if_draft(int folder, const char *name)
{
	return !g_str_has_prefix(name, DRAFT_PREFIX) ||
	       renameat(folder, name, folder, name + strlen(DRAFT_PREFIX)) == 0;
}

static bool check_all_ours(const char *path, GError **error)
{
	g_autoptr(GDir) listing = g_dir_open(path, 0, error);

	for (const char *name; listing && (name = g_dir_read_name(listing));)
		if (!g_regex_match_simple("^(\\" DRAFT_PREFIX ")?(metadata|" STREAM_PREFIX
		                          "[0-9]+)$",
		                          name, G_REGEX_RAW, 0))
			return fail(error, ERROR_FAILED,
			            "%s holds other files, such as %s; name a new folder with -o",
			            path, name);
	return listing;
}

bool ctf_folder_open(struct ctf_folder *folder, const char *path, GError **error)
{
	bool is_new = mkdir(path, 0777) == 0;
	AUTO_FD int fd =
		is_new || errno == EEXIST ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;

	if (fd < 0)
		return fail_errno(error, "cannot make the folder %s; name another with -o", path);
	if (!check_all_ours(path, error))
		return false;
	*folder = (struct ctf_folder){ g_steal_fd(&fd), path, is_new };
	/* An export that was killed has left its own. */
	return for_each_file(folder, remove_if_draft, error);
}

bool ctf_folder_append(const struct ctf_folder *folder, const char *name, const GString *bytes)
{
	g_autofree char *draft = g_strconcat(DRAFT_PREFIX, name, NULL);
	AUTO_FD int fd = openat(folder->fd, draft,
	                        O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0666);

	return fd >= 0 && write_fully(fd, bytes->str, bytes->len);
}

bool ctf_folder_keep(const struct ctf_folder *folder, GError **error)
{
	return for_each_file(folder, remove_unless_draft, error) &&
	       for_each_file(folder, reveal_if_draft, error);
}

void ctf_folder_close(struct ctf_folder *folder)
{
	if (folder->fd >= 0)
		for_each_file(folder, remove_if_draft, NULL);
	if (folder->is_new)
		rmdir(folder->path); /* only if that left it empty */
	fd_clear(&folder->fd);
}

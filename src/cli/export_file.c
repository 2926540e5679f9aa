#include "cli/export_file.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/draft.h"
#include "base/error.h"
#include "session/destination.h"

static char *draft;

static void discard_and_die(int number)
{
	if (draft)
		unlink(draft);
	signal(number, SIG_DFL);
	raise(number);
}

static void discard_at_signals(void)
{
	const int fatal[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };

	for (size_t i = 0; i < G_N_ELEMENTS(fatal); i++)
		if (signal(fatal[i], SIG_IGN) != SIG_IGN)
			signal(fatal[i], discard_and_die);
}

/* What replaces a file is no more open to others than that was. */
static int open_draft(const char *path, bool is_private)
{
	g_autofree char *target = link_target(path);
	struct stat old;

	discard_at_signals();
	if (stat(target, &old))
		return errno == ENOENT ? draft_create(target, 0666, &draft) : -1;

	int fd = access(target, W_OK) ? -1 : draft_create(target, 0600, &draft);

	if (fd >= 0 && !is_private) {
		bool has_group =
			fchown(fd, old.st_uid, old.st_gid) == 0 || fchown(fd, -1, old.st_gid) == 0;

		fchmod(fd, old.st_mode & (has_group ? 0777 : 0707));
	}
	return fd;
}

int export_file_open(const char *path, bool is_private, GError **error)
{
	int fd = destination_is_regular(path) ? open_draft(path, is_private)
	                                      : destination_open_stream(path);

	if (fd < 0)
		fail_errno(error, "cannot write %s; name another file with -o", path);
	return fd;
}

bool export_file_keep(const char *path, GError **error)
{
	g_autofree char *target = link_target(path);

	if (draft && rename(draft, target))
		return fail_errno(error, "cannot replace %s; name another file with -o", path);
	g_clear_pointer(&draft, g_free);
	return true;
}

void export_file_discard(void)
{
	draft_discard(&draft);
}

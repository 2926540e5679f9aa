#include "base/draft.h"

#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

enum {
	MAX_LINKS = 40 /* as in the kernel */
};

static char *path_beside(const char *path, const char *name)
{
	g_autofree char *folder = g_path_get_dirname(path);

	return g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
}

char *link_target(const char *path)
{
	char *target = g_strdup(path);

	for (int i = 0; i < MAX_LINKS; i++) {
		g_autofree char *next = g_file_read_link(target, NULL);

		if (!next)
			break;

		g_autofree char *link = target;

		target = path_beside(link, next);
	}
	return target;
}

int draft_create(const char *path, mode_t mode, char **draft)
{
	g_autofree char *name = path_beside(path, ".probewire-XXXXXX");
	int fd = g_mkstemp_full(name, O_WRONLY | O_CLOEXEC, mode);

	if (fd >= 0)
		*draft = g_steal_pointer(&name);
	return fd;
}

void draft_discard(char **draft)
{
	g_autofree char *name = g_steal_pointer(draft);

	if (name)
		unlink(name);
}

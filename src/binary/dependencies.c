#include "binary/dependencies.h"

#include <stdlib.h>
#include <string.h>

#include "arch/arch.h"
#include "base/error.h"

/* A line is "\tNAME => PATH (0xADDRESS)" or "\tPATH (0xADDRESS)"; the vdso has no path. */
static char *path_in(const char *line)
{
	const char *arrow = strstr(line, " => ");
	const char *start = arrow ? arrow + strlen(" => ") : line + strspn(line, "\t");
	const char *end = g_strrstr(start, " (0x");

	if (!end || g_str_has_prefix(start, "linux-vdso"))
		return NULL;
	return g_strndup(start, end - start);
}

GStrv program_dependencies(const char *path, GError **error)
{
	/* $ORIGIN is the folder of the real file. */
	g_autofree char *real = realpath(path, NULL);
	char *command[] = { ARCH_LOADER_PATH, "--list", real ?: (char *)path, NULL };
	g_autofree char *listing = NULL;
	g_autofree char *complaint = NULL;
	int status;

	if (!g_spawn_sync(NULL, command, NULL, G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL, &listing,
	                  &complaint, &status, error))
		return NULL;
	if (status != 0) {
		fail(error, ERROR_FAILED, "cannot find the libraries of %s: %s", path,
		     *complaint ? g_strstrip(complaint) : "the loader rejects it");
		return NULL;
	}

	g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
	g_autoptr(GStrvBuilder) paths = g_strv_builder_new();

	for (char **line = lines; *line; line++) {
		g_autofree char *library = path_in(*line);

		if (library)
			g_strv_builder_add(paths, library);
	}
	return g_strv_builder_end(paths);
}

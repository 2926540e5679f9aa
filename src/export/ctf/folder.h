/*
 * folder.h: the folder of a CTF export. An earlier export in it is replaced once the new one is
 * whole; until then the new files are hidden. A folder that holds anything else is refused.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define STREAM_PREFIX "thread-"

struct ctf_folder {
	int fd;
	const char *path;
	bool is_new;
};

bool ctf_folder_open(struct ctf_folder *folder, const char *path, GError **error);

/* Sets errno on failure. */
bool ctf_folder_append(const struct ctf_folder *folder, const char *name, const GString *bytes);

bool ctf_folder_keep(const struct ctf_folder *folder, GError **error);

/* Removes what was not kept. */
void ctf_folder_close(struct ctf_folder *folder);

/* destination.h: opens the file that a recording goes to. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct destination {
	int fd;
	char *path, *old_path; /* both set if a file was made; the second if one was moved aside */
};

/* A regular file is made anew, for its owner alone. "-", pipes and devices are written in place. */
bool destination_open(struct destination *file, const char *path, GError **error);

/* For a program that never started: puts the previous trace back. */
void destination_undo(struct destination *file);
void destination_clear(struct destination *file);

/* Whether `path` is, or will be, a file that can be read back. */
bool destination_is_regular(const char *path);

/* destination.h: opens the file that a recording goes to. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct destination {
	int fd;
	char *path;       /* set if a file was made */
	char *old_path;   /* set if one was moved aside */
	char *older_path; /* where the file before that one waits, in case of an undo */
};

/* A regular file is made anew, for its owner alone. "-", pipes and devices are written in place. */
bool destination_open(struct destination *file, const char *path, GError **error);

/* For a program that never started: puts the previous traces back. */
void destination_undo(struct destination *file);
void destination_clear(struct destination *file);

/* For a `path` that is not regular. Fails as open() does. */
int destination_open_stream(const char *path);

/* Whether `path` is, or will be, a file that can be read back. */
bool destination_is_regular(const char *path);

/*
 * export_file.h: the one file that `export` writes. A regular file is replaced only by a whole
 * export; "-", pipes and devices are written in place.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns a descriptor, or -1. A private file takes nothing over from one that it replaces. */
int export_file_open(const char *path, bool is_private, GError **error);

/* Gives what was written its name. */
bool export_file_keep(const char *path, GError **error);

/* Removes it, unless it was kept. So does a signal that ends the command. */
void export_file_discard(void);

/* program.h: whether the runtime can be preloaded into what an exec of some file will run. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Follows "#!" lines, whose absolute paths lie under `root` ("" for our own). Fails, naming cause
 * and remedy, for a static, set-user-id, capability-bearing, 32-bit or non-glibc program. A file
 * that is neither ELF nor a script passes: exec has the last word on it.
 *
 * `*load_first` is NULL, or a library of the program's that insists on being loaded first, as
 * libasan does.
 */
bool program_accepts_preload(const char *root, const char *path, char **load_first, GError **error);

/*
 * The file that an exec of `path` loads: itself, or the interpreter at the end of its "#!" lines.
 */
char *program_behind_scripts(const char *root, const char *path);

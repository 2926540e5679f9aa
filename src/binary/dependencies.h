/* dependencies.h: the libraries that a program starts with, found without running it. */
#pragma once

#include <glib.h>

/*
 * Their paths, in the loader's order. It asks the system's loader, never the one that the file
 * names. If the loader gives up, as for a missing library, it fails with the loader's words.
 */
GStrv program_dependencies(const char *path, GError **error);

/* debug_file.h: finds the symbols and debug information that were stripped from an image. */
#pragma once

#include "binary/image.h"

/*
 * By build id, then by debug link, then from debuginfod if DEBUGINFOD_URLS is set.
 * NULL if there is none that belongs to this very image.
 */
struct image *debug_file_find(const struct image *image);

/* The file to which dwz moved what `image` shares with others; its link has `name` and `id`. */
struct image *debug_file_find_shared(const struct image *image, const char *name, struct bytes id);

/* The symbols packed into the image's own .gnu_debugdata (MiniDebugInfo), or NULL. */
struct image *debug_file_unpack(const struct image *image);

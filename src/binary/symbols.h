/* symbols.h: the names in an image's code, gathered from every table that has some. */
#pragma once

#include "binary/image.h"

struct symbol {
	uint64_t address, size;
	const char *name; /* without its version */
	uint32_t file;    /* tells the source files of static functions apart; 0 if global */
	bool is_function; /* or else a label, or the resolver of an indirect function */
	bool is_label;
	bool is_exported;
};

struct symbols {
	GArray *list; /* in order of address; of several aliases, the best known comes first */
	struct image *debug; /* the separate debug file, or NULL */

	struct image *packed;
	GStringChunk *names;
};

/* `image` must outlive the result. */
struct symbols *symbols_read(const struct image *image);
void symbols_free(struct symbols *symbols);

/* The last function that starts at or before `address`, by its best name; or NULL. */
const struct symbol *symbols_function_before(const struct symbols *symbols, uint64_t address);

/* The function that the image exports at `address`, by a linear search in any thread; or NULL. */
const char *exported_name_at(const struct image *image, uint64_t address);

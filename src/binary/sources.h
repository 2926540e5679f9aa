/* sources.h: where functions were written, and how often they were inlined, from DWARF. */
#pragma once

#include "binary/image.h"

struct source {
	const char *name; /* mangled, if the language mangles */
	const char *file; /* or NULL */
	uint32_t line;
	uint32_t inlined;
};

struct sources;

/* Reads all the debug information once. The result is empty if there is none. */
struct sources *sources_read(const struct image *image);
void sources_free(struct sources *sources);

/* The function whose code starts at `address`, or NULL. */
const struct source *sources_at(const struct sources *sources, uint64_t address);

/* The function `symbol`, if the linker has folded it into another at `address`; or NULL. */
const struct source *sources_folded(const struct sources *sources, uint64_t address,
                                    const char *symbol);

/* Every function that is inlined somewhere, as struct source *. */
GPtrArray *sources_inlined(const struct sources *sources);

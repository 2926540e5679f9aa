/*
 * dynamic.h: what an image tells the loader: its name and needs, its dynamic symbols and its
 * relocations. Needs no section headers, allocates nothing, and is safe in any thread.
 */
#pragma once

#include "binary/image.h"

struct dynamic {
	const struct image *image;
	const char *soname; /* or NULL */
	uint64_t strings, symbols, versions, gnu_hash, sysv_hash;
};

struct dynamic_symbol {
	const char *name;
	uint64_t address, size;
	uint8_t type, binding; /* STT_*, STB_* */
	bool is_defined;
	bool is_old_version;
};

struct relocation {
	uint64_t at;
	int64_t addend;
	uint32_t type, symbol;
};

struct dynamic dynamic_of(const struct image *image);

/* A shared library, as opposed to a program, static or not. */
bool dynamic_is_library(const struct image *image);

/* The next library needed, or NULL. `entries` starts as a copy of image.dynamic. */
const char *dynamic_next_needed(const struct dynamic *dynamic, struct bytes *entries);

uint32_t dynamic_symbol_count(const struct dynamic *dynamic);
bool dynamic_symbol_at(const struct dynamic *dynamic, uint32_t index,
                       struct dynamic_symbol *symbol);

/* The first symbol after `index`, and before `count`, that has this address, or 0. */
uint32_t dynamic_next_at(const struct dynamic *dynamic, uint64_t address, uint32_t index,
                         uint32_t count);

/*
 * Finds a symbol that has an address, in its default version if there is one. That includes an
 * import whose PLT entry stands for the function throughout the process.
 */
bool dynamic_lookup(const struct dynamic *dynamic, const char *name, struct dynamic_symbol *symbol);

/* Packed relocations (RELR) are visited like any other relative ones. */
typedef void relocation_visitor(const struct relocation *relocation, void *data);
void dynamic_visit_relocations(const struct dynamic *dynamic, relocation_visitor *visit,
                               void *data);

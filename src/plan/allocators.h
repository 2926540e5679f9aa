/* allocators.h: finds the entries of an allocator among the names that a module exports. */
#pragma once

#include "binary/dynamic.h"
#include "binary/sources.h"
#include "protocol/heap.h"

struct allocator_entry {
	const char *name;
	uint64_t address, size;
	uint64_t usable_size; /* address of the allocator's malloc_usable_size(), or 0 */
	struct allocator_traits traits;
	bool is_hooked;
};

struct allocators {
	GArray *entries; /* one for each address */
	uint32_t plan_flags;
	/* It has none: a sanitizer walks the stack from them, and checks itself. */
	bool is_sanitizer;
	/* Its malloc was compiled along with its callers. */
	bool is_programs_own;
};

struct allocators *allocators_find(const struct dynamic *dynamic);

/* The name of an entry that has no hook, or NULL. `allocators` may be NULL. */
const char *allocators_unhooked(const struct allocators *allocators);

/* The name of a C entry that was inlined somewhere, or of which `sources` do not tell; or NULL. */
const char *allocators_inlined(const struct allocators *allocators, const struct sources *sources);

void allocators_free(struct allocators *allocators);

/* allocators.h: finds the entries of an allocator among the names that a module exports. */
#pragma once

#include "binary/dynamic.h"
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
	bool is_sanitizer; /* it has none: a sanitizer walks the stack from them, and checks itself
	                    */
};

struct allocators *allocators_find(const struct dynamic *dynamic);

/* The name of an entry that has no hook, or NULL. `allocators` may be NULL. */
const char *allocators_unhooked(const struct allocators *allocators);

void allocators_free(struct allocators *allocators);

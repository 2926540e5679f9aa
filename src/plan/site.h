/* site.h: finds room for a jump at a function's entry, and proves that it is safe to use. */
#pragma once

#include "plan/code_map.h"

enum site_method {
	SITE_NONE,
	SITE_SLED,
	SITE_FENTRY,
	SITE_PROLOGUE,
};

enum {
	SITE_MAX_MOVED = 1024 /* bytes; more than a few only for a loop back into the prologue */
};

struct site {
	uint64_t start, end; /* the instructions that no longer run where they are */
	uint64_t island;     /* if not 0, a short jump leads to a long one in this padding */
	uint8_t method;      /* enum site_method */
	const char *reason;  /* why there is none */
};

/*
 * Both use up padding, which a function's own jump needs more than its neighbours' islands do:
 * try the first on all functions, then the second on those that are left.
 */
bool site_find(struct code_map *map, uint32_t function, struct site *site);
bool site_find_with_island(struct code_map *map, uint32_t function, struct site *site);

/*
 * Room for a jump that takes in the nop at `address`, in mid-function, and nothing below `floor`.
 */
bool site_find_inside(struct code_map *map, uint32_t region, uint64_t address, uint64_t floor,
                      struct site *site);

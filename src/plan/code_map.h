/*
 * code_map.h: a module's code, cut into regions, with every place that something else refers to.
 * It is the evidence from which site.h decides which bytes can be overwritten.
 *
 * layout.c cuts, scan.c decodes, pointers.c reads the data, and classify.c draws the conclusions.
 */
#pragma once

#include "arch/arch.h"
#include "binary/symbols.h"
#include "plan/imports.h"
#include "plan/tracepoints.h"

enum region_kind {
	REGION_GAP,     /* code or data that no symbol or frame table describes */
	REGION_PADDING, /* never runs */
	REGION_FUNCTION,
	REGION_FRAGMENT, /* a cold part of `parent`, or other code that is not entered by a call */
	REGION_PLT,
};

#define NO_REGION UINT32_MAX
#define NO_FDE UINT32_MAX

struct region {
	uint64_t start, end;
	const struct symbol *names; /* its aliases, the best first */
	uint32_t name_count;
	uint32_t fde;         /* index in the frame tables */
	uint32_t parent;      /* of a fragment, if it is known */
	uint32_t tail_caller; /* if it has no name and is never called: a region that jumps to it */
	/* If it jumps to labels that it computes: the smallest frame from which it does. Else 0. */
	uint32_t computed_jump_frame;
	uint8_t kind;    /* enum region_kind */
	uint8_t role;    /* enum section_role */
	bool is_foreign; /* its language's runtime looks frames up by return address */
	bool is_undecodable;
	bool falls_through;
	bool is_exposed;   /* it reads, writes or pops its own return address */
	bool is_reentered; /* its cold part or jump table leads back to its first instruction */
	bool calls_profiler;
};

/* What refers to a byte. */
enum mark {
	MARK_LOCAL = 1, /* a branch in its own region */
	MARK_CALLED = 2,
	MARK_OUTSIDE = 4, /* a branch from elsewhere, a pointer, a symbol or a relocation */
	MARK_GUESSED = 8, /* a number that is perhaps its address */
};

/* A jump from one region into another. */
struct edge {
	uint64_t to;
	uint32_t from;
	bool has_frame; /* so it is no tail call */
	bool is_guess;  /* read from what may be a jump table */
};

/* Data that a region takes the address of, and that may be its jump table. */
struct table {
	uint64_t address;
	uint32_t owner;
	bool is_relative;
};

/* A call or jump through an import's slot, a load from it for calls, or a call of the profiler. */
struct import_use {
	uint64_t address;
	uint32_t import, region;
};

struct code_map {
	const struct image *image;
	const struct imports *imports; /* or NULL */
	uint64_t start, end;
	GArray *regions;              /* in order of address, and apart */
	GArray *uses;                 /* in order of address */
	GArray *tracepoints;          /* or NULL */
	const char *foreign_language; /* or NULL */

	/* Only until code_map_trim(). */
	GArray *edges, *tables;
	uint8_t *marks; /* four bits a byte */
};

/* All the code of an image. NULL if it spreads further than a branch reaches. */
struct code_map *code_map_of_image(const struct image *image, const struct symbols *symbols,
                                   const struct imports *imports);

/*
 * One function and the padding after it, blind to references from elsewhere. NULL without an FDE.
 */
struct code_map *code_map_of_function(const struct image *image, uint64_t address);

void code_map_trim(struct code_map *map);
void code_map_free(struct code_map *map);

static inline struct region *region_at(const struct code_map *map, uint32_t index)
{
	return &g_array_index(map->regions, struct region, index);
}

uint32_t code_map_find(const struct code_map *map, uint64_t address);
const struct import_use *code_map_use_at(const struct code_map *map, uint64_t address);
bool code_map_calls_profiler_at(const struct code_map *map, uint64_t address);

/* Fails at the end of the region, too. */
bool region_decode(const struct code_map *map, const struct region *region, uint64_t address,
                   struct instruction *instruction);

static inline bool code_map_holds(const struct code_map *map, uint64_t address)
{
	return address - map->start < map->end - map->start;
}

/* Several threads may mark at once. */
static inline void code_map_mark(struct code_map *map, uint64_t address, enum mark mark)
{
	uint64_t offset = address - map->start;

	if (code_map_holds(map, address))
		__atomic_fetch_or(&map->marks[offset / 2], mark << offset % 2 * 4,
		                  __ATOMIC_RELAXED);
}

/* The marks on any byte from `start` up to `end`. */
unsigned code_map_marks(const struct code_map *map, uint64_t start, uint64_t end);

bool is_loaded_only_to_call(const struct code_map *map, const struct region *region,
                            const struct instruction *load);

/* The steps of code_map_of_image(), in order. */
void lay_out_image(struct code_map *map, const struct symbols *symbols);
void scan_code(struct code_map *map);
void mark_pointers(struct code_map *map, const struct symbols *symbols);
void classify_regions(struct code_map *map);
void find_foreign_code(struct code_map *map, const struct symbols *symbols);

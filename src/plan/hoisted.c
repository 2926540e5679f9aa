/*
 * hoisted.c: with -fno-plt, clang loads an import's address once and calls through the register.
 * That load may yield a stub's address instead, provided the program never looks at the value.
 */
#include "plan/code_map.h"

enum {
	MAX_STEPS = 4096
};

struct path {
	uint64_t at;
	uint32_t holders; /* the registers that have the value */
};

struct search {
	const struct code_map *map;
	const struct region *region;
	GArray *paths;
	GHashTable *seen; /* from an address to the holders already followed from there */
	unsigned steps;
	bool is_called;
};

static void branch_to(struct search *search, uint64_t address, uint32_t holders)
{
	void *key = GSIZE_TO_POINTER(address);
	uint32_t seen = GPOINTER_TO_UINT(g_hash_table_lookup(search->seen, key));
	struct path path = { address, holders };

	if (holders & ~seen) {
		g_hash_table_insert(search->seen, key, GUINT_TO_POINTER(holders | seen));
		g_array_append_val(search->paths, path);
	}
}

static void branch_through_table(struct search *search, uint32_t holders)
{
	const struct region *region = search->region;

	search->steps += (region->end - region->start) / 64;
	for (uint64_t at = region->start + 1; at < region->end; at++)
		if (code_map_marks(search->map, at, at + 1) & (MARK_GUESSED | MARK_OUTSIDE))
			branch_to(search, at, holders);
}

/* Returns false if the value may be used for anything but a call. */
static bool follow(struct search *search, struct path path)
{
	const struct region *region = search->region;
	struct instruction next;

	/* A function that ends in a call does not expect it to return. */
	for (; path.holders && path.at != region->end; path.at += next.size) {
		if (search->steps++ >= MAX_STEPS ||
		    !region_decode(search->map, region, path.at, &next))
			return false;

		bool jumps = next.flow == FLOW_JUMP || next.flow == FLOW_BRANCH;
		bool stays = jumps && next.is_direct && region->start < next.target &&
		             next.target <= region->end;
		bool may_use_table = jumps && !next.is_direct && !next.reference;

		/* This may be a cold part, where the value lives on. */
		if (jumps && next.is_direct && !stays)
			return false;

		enum value_use use = instruction_follow_value(
			&next, next.flow != FLOW_NEXT && !stays && !may_use_table, &path.holders);

		if (use == VALUE_ESCAPES)
			return false;
		search->is_called |= use == VALUE_CALLED;
		if (stays)
			branch_to(search, next.target, path.holders);
		else if (may_use_table && use == VALUE_UNUSED)
			branch_through_table(search, path.holders);
		if (!instruction_falls_through(&next))
			break;
	}
	return true;
}

bool is_loaded_only_to_call(const struct code_map *map, const struct region *region,
                            const struct instruction *load)
{
	g_autoptr(GArray) paths = g_array_new(FALSE, FALSE, sizeof(struct path));
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	struct search search = { .map = map, .region = region, .paths = paths, .seen = seen };

	branch_to(&search, load->address + load->size, load->loaded_register);
	for (guint i = 0; i < paths->len; i++)
		if (!follow(&search, g_array_index(paths, struct path, i)))
			return false;
	return search.is_called;
}

/* blocks.h: one process's blocks by address, with the latest that were freed. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/hash.h"
#include "trace/format.h"

/* A pool's blocks lie inside others, so each pool has addresses of its own. */
enum block_space {
	SPACE_HEAP,
	SPACE_REPLACED,
	SPACE_FIRST_POOL,
	SPACE_FIRST_CACHE = SPACE_FIRST_POOL + TRACE_MAX_POOLS,
	SPACE_SHIFT = 48,
};

static inline uint64_t block_key(uint64_t address, uint64_t space)
{
	return address % (UINT64_C(1) << SPACE_SHIFT) | space << SPACE_SHIFT;
}

struct heap_entry {
	uint64_t key; /* never 0 */
	union {
		uint64_t time_ns;
		struct { /* once it is freed */
			uint32_t freed_at, free_number;
		};
	};
	/* Of a FAMILY_BACKING block: 1 + the offset of the one object that it backs, or 0. */
	uint64_t requested : 47;
	uint64_t family : 4;
	uint64_t cpu : 13;
	uint32_t row; /* of its stack, in the summary */
	uint32_t thread : 30;
	uint32_t is_counted : 1; /* the query asks for it */
	uint32_t is_live : 1;
};

/* It starts as zeros. */
struct block_table {
	struct heap_entry *entries;
	size_t size, used, most_live;
	uint32_t frees;
};

void block_table_clear(struct block_table *table);

/* Forgets old freed blocks, and resizes. */
void block_table_make_room(struct block_table *table);

static inline size_t block_table_home(const struct block_table *table, uint64_t key)
{
	return (unsigned __int128)(key * HASH_MULTIPLIER) * table->size >> 64;
}

/* The entry that has the key, or else the empty one where it belongs. */
static inline struct heap_entry *block_table_seek(const struct block_table *table, uint64_t key)
{
	struct heap_entry *entry = table->entries + block_table_home(table, key);

	while (entry->key != key && entry->key)
		if (++entry == table->entries + table->size)
			entry = table->entries;
	return entry;
}

static inline struct heap_entry *block_table_find(const struct block_table *table, uint64_t key)
{
	struct heap_entry *entry = table->size ? block_table_seek(table, key) : NULL;

	return entry && entry->key ? entry : NULL;
}

/* A new entry is not live. Any other may move. */
static inline struct heap_entry *block_table_claim(struct block_table *table, uint64_t key)
{
	if (G_UNLIKELY(table->used >= table->size / 8 * 5))
		block_table_make_room(table);

	struct heap_entry *entry = block_table_seek(table, key);

	table->used += !entry->key;
	entry->key = key;
	return entry;
}

static inline void block_table_bury(struct block_table *table, struct heap_entry *entry,
                                    uint32_t stack)
{
	entry->is_live = false;
	entry->freed_at = stack;
	entry->free_number = ++table->frees;
}

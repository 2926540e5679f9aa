/* blocks.h: one process's blocks by address, with the latest that were freed. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/hash.h"
#include "base/inline.h"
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

/*
 * It starts as zeros. The entries lie side by side, and a sparse index finds them. A slot of that
 * is 0, or has 1 + an entry's number under `mask`, and bits of its key's hash above.
 */
struct block_table {
	struct heap_entry *entries;
	uint32_t *slots;
	uint32_t mask; /* one less than there are slots */
	uint32_t used, room, most_live, frees;
};

void block_table_clear(struct block_table *table);

/* Forgets old freed blocks, and resizes. */
void block_table_make_room(struct block_table *table);

struct block_hash {
	uint32_t home, tag; /* the first slot to try, and what it has above the mask */
};

static inline struct block_hash block_table_hash(const struct block_table *table, uint64_t key)
{
	uint64_t spread = (key * HASH_MULTIPLIER >> 32) * ((uint64_t)table->mask + 1);

	return (struct block_hash){ spread >> 32, spread };
}

/* Of the slot's entry. It is too large for any if the slot is empty or has another tag. */
static inline uint32_t block_hash_number(struct block_hash hash, uint32_t slot)
{
	return (slot ^ hash.tag) - 1;
}

/* The slot that has the key, or else the empty one where it belongs. There must be slots. */
static inline uint32_t *block_table_seek(const struct block_table *table, uint64_t key)
{
	struct block_hash hash = block_table_hash(table, key);

	for (uint32_t at = hash.home;; at = (at + 1) & table->mask) {
		uint32_t *slot = &table->slots[at], number = block_hash_number(hash, *slot);

		if (!*slot || (number < table->used && table->entries[number].key == key))
			return slot;
	}
}

static inline struct heap_entry *block_table_find(const struct block_table *table, uint64_t key)
{
	uint32_t slot = table->room ? *block_table_seek(table, key) : 0;

	return slot ? &table->entries[(slot & table->mask) - 1] : NULL;
}

/* A new entry is not live. Any other may move. */
static inline struct heap_entry *block_table_claim(struct block_table *table, uint64_t key)
{
	if (G_UNLIKELY(table->used == table->room))
		block_table_make_room(table);

	uint32_t *slot = block_table_seek(table, key);

	if (!*slot) {
		table->entries[table->used++] = (struct heap_entry){ .key = key };
		*slot = block_table_hash(table, key).tag | table->used;
	}
	return &table->entries[(*slot & table->mask) - 1];
}

/*
 * A lookup waits for memory twice. Done in these three steps, with other work between, it does not.
 * The first two must be inlined, or gcc drops them for having no effect.
 */
ALWAYS_INLINE void block_table_prepare(const struct block_table *table, uint64_t key)
{
	if (table->room)
		__builtin_prefetch(&table->slots[block_table_hash(table, key).home]);
}

/* Mostly the number of the key's entry, if there is one. No branch depends on the slots. */
ALWAYS_INLINE uint32_t block_table_guess(const struct block_table *table, uint64_t key)
{
	if (!table->room)
		return 0;

	struct block_hash hash = block_table_hash(table, key);
	uint32_t first = block_hash_number(hash, table->slots[hash.home]);
	uint32_t second = block_hash_number(hash, table->slots[(hash.home + 1) & table->mask]);
	uint32_t guess = MIN(MIN(first, second), table->used - 1);

	__builtin_prefetch(&table->entries[guess]);
	__builtin_prefetch((const char *)&table->entries[guess + 1] - 1);
	return guess;
}

/* NULL if the guess was wrong, or is out of date. */
static inline struct heap_entry *block_table_confirm(const struct block_table *table, uint64_t key,
                                                     uint32_t guess)
{
	return guess < table->used && table->entries[guess].key == key ? &table->entries[guess]
	                                                               : NULL;
}

static inline void block_table_bury(struct block_table *table, struct heap_entry *entry,
                                    uint32_t stack)
{
	entry->is_live = false;
	entry->freed_at = stack;
	entry->free_number = ++table->frees;
}

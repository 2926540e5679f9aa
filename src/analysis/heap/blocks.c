#include "analysis/heap/blocks.h"

enum {
	FIRST_ROOM = 32,
	SLOTS_PER_ENTRY = 4,
	MAX_ROOM = (UINT64_C(1) << 32) / SLOTS_PER_ENTRY,
	REMEMBERED_FREES = 1 << 16,
	LOOK_AHEAD = 16,
};

void block_table_clear(struct block_table *table)
{
	g_free(table->entries);
	g_aligned_free(table->slots);
	*table = (struct block_table){ 0 };
}

static void forget_old_frees(struct block_table *table)
{
	struct heap_entry *kept = table->entries, *end = kept + table->used;

	for (const struct heap_entry *entry = kept; entry < end; entry++) {
		*kept = *entry;
		kept += entry->is_live | (table->frees - entry->free_number < REMEMBERED_FREES);
	}
	table->used = kept - table->entries;
}

static void make_index(struct block_table *table)
{
	size_t count = (size_t)table->room * SLOTS_PER_ENTRY;

	g_aligned_free(table->slots);
	/* Unlike calloc() this writes, so no page faults twice: on a read, then on a write. */
	table->slots = g_aligned_alloc0(count, sizeof(*table->slots), sizeof(void *));
	table->mask = count - 1;
	for (uint32_t i = 0; i < table->used; i++) {
		uint64_t key = table->entries[i].key;

		block_table_prepare(table,
		                    table->entries[MIN(i + LOOK_AHEAD, table->used - 1)].key);
		*block_table_seek(table, key) = block_table_hash(table, key).tag | (i + 1);
	}
}

/*
 * Allocators come back to the same addresses, so a table that keeps enough of them stops growing.
 */
void block_table_make_room(struct block_table *table)
{
	uint32_t live = 0;

	for (uint32_t i = 0; i < table->used; i++)
		live += table->entries[i].is_live;
	table->most_live = MAX(table->most_live, live);
	if (table->used >= 2 * (size_t)table->most_live + REMEMBERED_FREES)
		forget_old_frees(table);
	if (table->used >= table->room / 2)
		table->room = MAX(2 * table->room, FIRST_ROOM);
	if (table->room > MAX_ROOM)
		g_error("a process has too many live blocks to analyse");
	table->entries = g_renew(struct heap_entry, table->entries, table->room);
	make_index(table);
}

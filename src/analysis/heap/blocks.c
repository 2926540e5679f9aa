#include "analysis/heap/blocks.h"

enum {
	FIRST_SIZE = 64,
	REMEMBERED_FREES = 1 << 16,
};

void block_table_clear(struct block_table *table)
{
	g_aligned_free(table->entries);
	*table = (struct block_table){ 0 };
}

static bool is_worth_keeping(const struct block_table *table, const struct heap_entry *entry)
{
	return entry->key &&
	       (entry->is_live || table->frees - entry->free_number < REMEMBERED_FREES);
}

/*
 * Allocators come back to the same addresses, so a table that keeps enough of them stops growing.
 */
void block_table_make_room(struct block_table *table)
{
	struct block_table old = *table;
	size_t live = 0, recent = 0;

	for (size_t i = 0; i < old.size; i++) {
		live += old.entries[i].is_live;
		recent += is_worth_keeping(&old, &old.entries[i]);
	}
	table->most_live = MAX(table->most_live, live);

	bool keeps_all = old.used < 3 * table->most_live + REMEMBERED_FREES;

	table->used = keeps_all ? old.used : recent;
	table->size = MAX(MAX(FIRST_SIZE, old.size), 3 * table->used);
	/* No entry spans two cache lines, and no page faults twice: on a read, then on a write. */
	table->entries =
		g_aligned_alloc0(table->size, sizeof(*table->entries), sizeof(*table->entries));
	for (size_t i = 0; i < old.size; i++)
		if (old.entries[i].key && (keeps_all || is_worth_keeping(&old, &old.entries[i])))
			*block_table_seek(table, old.entries[i].key) = old.entries[i];
	g_aligned_free(old.entries);
}

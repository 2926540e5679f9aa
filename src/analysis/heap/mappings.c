/* mappings.c: follows anonymous mappings, any part of which can be unmapped or moved. */
#include "analysis/heap/ledger.h"
#include "base/compare.h"

static int compare_starts(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
	return compare_leading_u64(left, right);
}

static void insert(GTree *mappings, const struct heap_entry *entry)
{
	struct heap_entry *copy = g_memdup2(entry, sizeof(*entry));

	g_tree_insert(mappings, copy, copy);
}

/* Makes sure that no mapping runs across `address`. */
static void split_at(struct ledger *ledger, GTree *mappings, uint64_t address)
{
	GTreeNode *after = g_tree_lower_bound(mappings, &address);
	GTreeNode *before = after ? g_tree_node_previous(after) : g_tree_node_last(mappings);
	struct heap_entry *head = before ? g_tree_node_value(before) : NULL;

	if (!head || head->key + head->requested <= address)
		return;

	struct heap_entry tail = *head;

	head->requested = address - head->key;
	tail.key = address;
	tail.requested -= head->requested;
	insert(mappings, &tail);
	if (tail.is_counted)
		ledger_row(ledger, tail.row)->live.blocks++;
}

/* Takes the mappings out of a range. The first of them goes to `kept`, unless that is NULL. */
static void clear_range(struct ledger *ledger, const struct heap_item *item, uint64_t start,
                        uint64_t size, struct heap_entry *kept)
{
	struct heap_process *process = ledger_process(ledger, item);
	GTreeNode *node;

	if (!process->mappings)
		process->mappings = g_tree_new_full(compare_starts, NULL, NULL, g_free);
	split_at(ledger, process->mappings, start);
	split_at(ledger, process->mappings, start + size);
	while ((node = g_tree_lower_bound(process->mappings, &start))) {
		struct heap_entry entry = *(struct heap_entry *)g_tree_node_value(node);

		if (entry.key - start >= size)
			break;
		g_tree_remove(process->mappings, &entry.key);
		if (kept && !kept->is_live)
			*kept = entry;
		else
			ledger_close_block(ledger, item, &entry);
	}
}

void ledger_take_mapping(struct ledger *ledger, const struct heap_item *item)
{
	const uint64_t page = 4096;
	const struct heap_event *event = &item->event;
	struct heap_thread *thread = &ledger->threads[item->thread];
	bool was_resizing = thread->resizing.is_live;

	if (was_resizing && (event->op == HEAP_RESIZE || event->op == HEAP_RESIZED)) {
		ledger_close_block(ledger, item, &thread->resizing);
		thread->resizing.is_live = false;
	}
	clear_range(ledger, item, key_of(event),
	            MAX((event->block.requested + page - 1) / page * page, 1),
	            event->op == HEAP_RESIZE ? &thread->resizing : NULL);
	/* What mremap() moves may be a file's. */
	if (event->op == HEAP_ALLOCATE || (event->op == HEAP_RESIZED && was_resizing)) {
		struct heap_entry entry = ledger_open_block(ledger, item);

		insert(ledger_process(ledger, item)->mappings, &entry);
	}
}

void ledger_restore_mapping(struct ledger *ledger, const struct heap_item *item,
                            const struct heap_entry *entry)
{
	clear_range(ledger, item, entry->key, MAX((uint64_t)entry->requested, 1), NULL);
	insert(ledger->threads[item->thread].process->mappings, entry);
}

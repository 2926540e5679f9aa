/* kernel.c: follows the kernel's blocks, which outlive processes and belong to none. */
#include "analysis/heap/ledger.h"

static void allocate(struct ledger *ledger, const struct heap_item *item, struct heap_entry *entry)
{
	if (!entry) {
		entry = g_new(struct heap_entry, 1);
		g_hash_table_insert(ledger->slab_blocks,
		                    GSIZE_TO_POINTER(item->event.block.address), entry);
	} else if (entry->is_live) {
		ledger_close_block(ledger, item, entry); /* Its free went unseen. */
	}
	*entry = ledger_open_block(ledger, item);
}

/* kfree() may take an object of any cache; kmem_cache_free() only one of the cache it is given. */
static bool fits(const struct heap_event *free, const struct heap_entry *entry)
{
	return free->family == FAMILY_KMALLOC || key_of(free) == entry->key;
}

static void release(struct ledger *ledger, const struct heap_item *item, struct heap_entry *entry)
{
	if (entry && !entry->is_live && item->event.past == PAST_FREED)
		ledger_add_error(ledger, HEAP_DOUBLE_FREE, item, entry);
	if (!entry || !entry->is_live)
		return;
	if (!fits(&item->event, entry))
		ledger_add_error(ledger, HEAP_MISMATCHED_FREE, item, entry);
	ledger_close_block(ledger, item, entry);
	block_table_bury(&ledger->kernel.blocks, entry, item->event.stack);
}

static void count_flags(struct ledger *ledger, const struct heap_event *event)
{
	struct size_class *class =
		&g_array_index(ledger->summary->by_gfp, struct size_class, event->gfp);

	class->allocations++;
	class->requested_bytes += event->block.requested;
	class->allocated_bytes += event->block.allocated;
}

void ledger_take_kernel_event(struct ledger *ledger, const struct heap_item *item)
{
	const struct heap_event *event = &item->event;

	if (event->op == HEAP_ALLOCATE && ledger_counts(ledger, event))
		count_flags(ledger, event);
	if (event->op == HEAP_FREE && event->past == PAST_UNKNOWN) {
		ledger->summary->inherited_frees += ledger_counts(ledger, event);
		return;
	}
	/* A block of pages may be split and freed piece by piece, as a mapping may. */
	if (event->family == FAMILY_PAGES) {
		ledger_take_mapping(ledger, item);
		return;
	}

	struct heap_entry *entry =
		g_hash_table_lookup(ledger->slab_blocks, GSIZE_TO_POINTER(event->block.address));

	(event->op == HEAP_ALLOCATE ? allocate : release)(ledger, item, entry);
}

void ledger_end_kernel(struct ledger *ledger)
{
	struct heap_origin *all_caches = &ledger->origins[FAMILY_CACHE];
	GHashTableIter blocks;
	void *entry;

	g_hash_table_iter_init(&blocks, ledger->slab_blocks);
	while (g_hash_table_iter_next(&blocks, NULL, &entry))
		ledger_leave(ledger, entry, LEFT_LIVE);
	ledger_end_process(ledger, &ledger->kernel, LEFT_LIVE);
	for (guint i = FIRST_CACHE_ORIGIN; i < ledger->summary->origins->len; i++) {
		all_caches->allocations += ledger->origins[i].allocations;
		all_caches->frees += ledger->origins[i].frees;
		all_caches->requested_bytes += ledger->origins[i].requested_bytes;
		all_caches->allocated_bytes += ledger->origins[i].allocated_bytes;
	}
}

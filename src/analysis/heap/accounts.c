/* accounts.c: pairs each free with its block, and counts both. */
#include "analysis/heap/ledger.h"

enum {
	LOOK_AHEAD = 32,
	MAX_HEADER = 256, /* that a replaced operator new puts around one object */
};

static uint32_t add_row(struct ledger *ledger, uint32_t stack)
{
	struct heap_stack row = { .stack = stack };

	g_array_append_val(ledger->summary->stacks, row);
	return ledger->rows[stack] = ledger->summary->stacks->len;
}

ALWAYS_INLINE void tell_listener(const struct ledger *ledger, const struct heap_item *item,
                                 const struct heap_entry *entry, bool is_free)
{
	const struct heap_change change = {
		.time_ns = item->time_ns,
		.allocated_ns = entry->time_ns,
		.bytes = entry->requested,
		.live_bytes = ledger->live_bytes,
		.stack =
			g_array_index(ledger->summary->stacks, struct heap_stack, entry->row).stack,
		.is_free = is_free,
	};

	ledger->query->listener(ledger->query->listener_data, &change);
}

ALWAYS_INLINE void count_allocation(struct ledger *ledger, const struct heap_item *item,
                                    uint32_t index)
{
	struct heap_summary *summary = ledger->summary;
	const struct heap_block *block = &item->event.block;
	struct heap_stack *row = ledger_row(ledger, index);
	struct size_class *class = &summary->sizes[heap_power(block->requested)];

	row->tally.flow.allocations++;
	row->tally.flow.requested_bytes += block->requested;
	row->tally.flow.allocated_bytes += block->allocated;
	row->live.blocks++;
	row->live.bytes += block->requested;
	if (G_UNLIKELY(block->allocated > block->requested + row->most_waste)) {
		row->most_waste = block->allocated - block->requested;
		row->most_wasteful = *block;
		row->most_wasteful_ns = item->time_ns;
	}
	class->allocations++;
	class->requested_bytes += block->requested;
	class->allocated_bytes += block->allocated;

	ledger->live_bytes += block->requested;
	ledger->period->allocations++;
	ledger->period->most_bytes = MAX(ledger->period->most_bytes, ledger->live_bytes);
	if (ledger->live_bytes > summary->total.peak_bytes) {
		summary->total.peak_bytes = ledger->live_bytes;
		summary->peak_ns = item->time_ns;
		ledger->peaks++;
	}
}

ALWAYS_INLINE struct heap_entry open_block(struct ledger *ledger, const struct heap_item *item)
{
	const struct heap_event *event = &item->event;
	struct heap_entry entry = {
		.key = key_of(event),
		.time_ns = item->time_ns,
		.requested = event->block.requested,
		.family = event->family,
		.cpu = event->cpu,
		.row = (ledger->rows[event->stack] ?: add_row(ledger, event->stack)) - 1,
		.thread = item->thread,
		.is_live = true,
	};
	unsigned origin = origin_of(event->family, entry.key);

	ledger->origins[origin].allocations++;
	ledger->origins[origin].requested_bytes += event->block.requested;
	ledger->origins[origin].allocated_bytes += event->block.allocated;
	if (G_LIKELY(ledger->is_counted[origin] &&
	             ledger_selects(ledger, item->thread, event->stack))) {
		entry.is_counted = true;
		count_allocation(ledger, item, entry.row);
		ledger->threads[item->thread].last_key = entry.key;
		if (G_UNLIKELY(ledger->query->listener))
			tell_listener(ledger, item, &entry, false);
	}
	if (G_UNLIKELY(event->block.allocated < event->block.requested))
		ledger_add_error(ledger, HEAP_SHORT_BLOCK, item, NULL);
	return entry;
}

ALWAYS_INLINE void close_block(struct ledger *ledger, const struct heap_item *item,
                               const struct heap_entry *entry)
{
	const uint16_t *nodes = ledger->trace->heap.nodes;
	struct heap_stack *row = ledger_drop(ledger, entry);
	uint64_t lifetime_ns = item->time_ns - entry->time_ns;

	ledger->origins[origin_of(entry->family, entry->key)].frees++;
	if (!row)
		return;

	struct heap_flow *flow = &row->tally.flow;

	flow->frees++;
	flow->temporary += (ledger->threads[item->thread].last_key == entry->key) &
	                   (entry->thread == item->thread);
	flow->cross_thread_frees += entry->thread != item->thread;
	flow->cross_cpu_frees += entry->cpu != item->event.cpu;
	flow->cross_node_frees += nodes && nodes[entry->cpu] != nodes[item->event.cpu];
	flow->lifetime_ns += (int64_t)lifetime_ns;
	ledger->summary->lifetimes[heap_power(lifetime_ns)]++;
	if (G_UNLIKELY(ledger->query->listener))
		tell_listener(ledger, item, entry, true);
}

struct heap_entry ledger_open_block(struct ledger *ledger, const struct heap_item *item)
{
	return open_block(ledger, item);
}

void ledger_close_block(struct ledger *ledger, const struct heap_item *item,
                        const struct heap_entry *entry)
{
	close_block(ledger, item, entry);
}

/* If its delete is inlined, all that shows of the object's end is the free of its backing. */
static void link_backing(struct heap_thread *thread, const struct heap_block *object)
{
	const struct heap_block *backing = &thread->backing;
	struct heap_entry *entry =
		block_table_find(&thread->process->blocks, block_key(backing->address, SPACE_HEAP));
	uint64_t offset = object->address - backing->address;

	if (entry && entry->family == FAMILY_BACKING && offset <= backing->requested &&
	    backing->requested - object->requested <= MAX_HEADER + object->alignment)
		entry->requested = offset + 1;
	thread->backing.address = 0;
}

/* After a new_handler, operator new's own malloc() has been recorded for it. */
static bool is_same_allocation(const struct heap_item *item, const struct heap_entry *entry)
{
	return entry->family == FAMILY_MALLOC && entry->thread == item->thread &&
	       !(item->event.family & FAMILY_MALLOC) && item->event.family < FAMILY_ANY;
}

ALWAYS_INLINE void allocate(struct ledger *ledger, struct heap_thread *thread,
                            const struct heap_item *item, uint32_t guess)
{
	const struct heap_event *event = &item->event;
	struct block_table *blocks = &thread->process->blocks;
	uint64_t key = key_of(event);
	struct heap_entry *entry =
		block_table_confirm(blocks, key, guess) ?: block_table_claim(blocks, key);

	if (G_UNLIKELY(entry->is_live)) {
		if (is_same_allocation(item, entry)) {
			entry->family = event->family;
			return;
		}
		close_block(ledger, item, entry); /* Its free went unseen, or a pool was reset. */
	}
	*entry = open_block(ledger, item);
	if (G_LIKELY(event->family < FAMILY_REPLACED))
		return;
	if (event->family == FAMILY_BACKING) {
		entry->requested = 0;
		thread->backing = event->block;
	} else if (event->family == FAMILY_REPLACED && thread->backing.address) {
		link_backing(thread, &event->block);
	}
}

static void free_backed_object(struct ledger *ledger, struct block_table *blocks,
                               const struct heap_item *item, const struct heap_entry *backing)
{
	struct heap_entry *object = block_table_find(
		blocks, block_key(backing->key + backing->requested - 1, SPACE_REPLACED));

	if (backing->requested && object && object->is_live) {
		close_block(ledger, item, object);
		block_table_bury(blocks, object, item->event.stack);
	}
}

ALWAYS_INLINE void check_free(struct ledger *ledger, const struct heap_item *item,
                              const struct heap_entry *entry)
{
	const struct heap_event *event = &item->event;

	if (event->family - 1U >= FAMILY_ANY || entry->family > FAMILY_ANY)
		return;
	if (G_UNLIKELY(!(event->family & entry->family)))
		ledger_add_error(ledger, HEAP_MISMATCHED_FREE, item, entry);
	else if (G_UNLIKELY(event->block.requested && event->block.requested != entry->requested))
		ledger_add_error(ledger, HEAP_WRONG_SIZE, item, entry);
}

ALWAYS_INLINE void release(struct ledger *ledger, struct heap_thread *thread,
                           const struct heap_item *item, uint32_t guess)
{
	struct block_table *blocks = &thread->process->blocks;
	uint64_t key = key_of(&item->event);
	struct heap_entry *entry =
		block_table_confirm(blocks, key, guess) ?: block_table_find(blocks, key);

	if (G_LIKELY(entry && entry->is_live))
		check_free(ledger, item, entry);
	else if (!(entry = ledger_explain_free(ledger, item)))
		return;
	if (G_UNLIKELY(entry->family == FAMILY_BACKING))
		free_backed_object(ledger, blocks, item, entry);
	if (item->event.op == HEAP_RESIZE) {
		if (G_UNLIKELY(thread->resizing.is_live))
			close_block(ledger, item, &thread->resizing);
		thread->resizing = *entry;
	} else {
		close_block(ledger, item, entry);
	}
	block_table_bury(blocks, entry, item->event.stack);
}

static void keep_unchanged(struct ledger *ledger, struct heap_thread *thread,
                           const struct heap_item *item)
{
	if (!thread->resizing.is_live)
		return;
	if (thread->resizing.family == FAMILY_MAPPING) {
		ledger_restore_mapping(ledger, item, &thread->resizing);
	} else {
		struct heap_entry *entry =
			block_table_claim(&thread->process->blocks, thread->resizing.key);

		if (entry->is_live)
			close_block(ledger, item, entry);
		*entry = thread->resizing;
	}
	thread->resizing.is_live = false;
}

ALWAYS_INLINE void take(struct ledger *ledger, const struct heap_item *item, uint32_t guess)
{
	struct heap_thread *thread = &ledger->threads[item->thread];
	const struct heap_event *event = &item->event;

	if (G_UNLIKELY(event->op >= HEAP_UNCHANGED)) {
		if (event->op == HEAP_UNCHANGED)
			keep_unchanged(ledger, thread, item);
		else
			ledger_take_news(ledger, item);
	} else if (G_UNLIKELY(heap_family_is_kernel(event->family))) {
		ledger_take_kernel_event(ledger, item);
	} else if (G_UNLIKELY(event->family == FAMILY_MAPPING)) {
		ledger_take_mapping(ledger, item);
	} else if (heap_op_frees(event->op)) {
		release(ledger, thread, item, guess);
	} else {
		if (event->op == HEAP_RESIZED && thread->resizing.is_live) {
			close_block(ledger, item, &thread->resizing);
			thread->resizing.is_live = false;
		}
		if (G_LIKELY(block_key(event->block.address, 0)))
			allocate(ledger, thread, item, guess);
	}
}

static inline struct block_table *blocks_of(const struct ledger *ledger,
                                            const struct heap_item *item)
{
	return &ledger->threads[item->thread].process->blocks;
}

void ledger_take(struct ledger *ledger, const struct heap_item *items, size_t count)
{
	uint32_t guesses[LOOK_AHEAD] = { 0 };

	/* Each step trails the one before. Until it has begun, its index has wrapped around. */
	for (size_t far = 0; far < count + 2 * LOOK_AHEAD; far++) {
		size_t near = far - LOOK_AHEAD, due = near - LOOK_AHEAD;
		uint32_t *guess = &guesses[far % LOOK_AHEAD];

		if (far < count)
			block_table_prepare(blocks_of(ledger, &items[far]),
			                    items[far].event.block.address);
		if (due < count)
			take(ledger, &items[due], *guess);
		if (near < count)
			*guess = block_table_guess(blocks_of(ledger, &items[near]),
			                           items[near].event.block.address);
	}
}

/* errors.c: decides which odd frees are the program's mistakes, and groups those. */
#include "analysis/heap/keepers.h"
#include "analysis/heap/ledger.h"
#include "base/compare.h"

static guint hash_error(const void *key)
{
	const struct heap_error *error = key;

	return ((error->kind * 31 + error->stack) * 1021 + error->allocated_at) * 1021 +
	       error->freed_at;
}

static gboolean is_same_error(const void *left, const void *right)
{
	const struct heap_error *a = left, *b = right;

	return a->kind == b->kind && a->stack == b->stack && a->allocated_at == b->allocated_at &&
	       a->freed_at == b->freed_at;
}

GHashTable *error_set_new(void)
{
	return g_hash_table_new_full(hash_error, is_same_error, g_free, NULL);
}

static uint32_t stack_of(const struct ledger *ledger, const struct heap_entry *entry)
{
	return g_array_index(ledger->summary->stacks, struct heap_stack, entry->row).stack;
}

void ledger_add_error(struct ledger *ledger, enum heap_error_kind kind,
                      const struct heap_item *item, const struct heap_entry *entry)
{
	struct heap_error error = {
		.kind = kind,
		.stack = item->event.stack,
		.allocated_at = entry ? stack_of(ledger, entry) : 0,
		.freed_at = entry && !entry->is_live ? entry->freed_at : 0,
		.event = item->event,
		.time_ns = item->time_ns,
		.requested = entry ? entry->requested : 0,
		.thread = item->thread,
		.origin = entry ? &ledger->origins[origin_of(entry->family, entry->key)] : NULL,
	};

	if (!ledger_selects(ledger, error.thread, error.stack) &&
	    !(entry && ledger_selects(ledger, entry->thread, error.allocated_at)))
		return;
	if (kind != HEAP_SHORT_BLOCK &&
	    (ledger_process(ledger, item)->is_blind || item->time_ns > ledger->trusted_until_ns)) {
		ledger->summary->misses_errors = true;
		return;
	}

	struct heap_error *known = g_hash_table_lookup(ledger->errors, &error);

	if (!known)
		g_hash_table_add(ledger->errors, known = g_memdup2(&error, sizeof(error)));
	known->count++;
}

static struct heap_entry *find_live(const struct block_table *blocks, uint64_t address,
                                    uint64_t space)
{
	struct heap_entry *entry = block_table_find(blocks, block_key(address, space));

	return entry && entry->is_live ? entry : NULL;
}

static struct heap_entry *find_in_pools(const struct ledger *ledger,
                                        const struct block_table *blocks, uint64_t address)
{
	struct heap_entry *entry = NULL;

	for (uint32_t pool = 0; !entry && pool < ledger->trace->heap.pools->len; pool++)
		entry = find_live(blocks, address, SPACE_FIRST_POOL + pool);
	return entry;
}

/* A pool's first object has the address of its arena, so its own past counts first. */
static struct heap_entry *find_misplaced(const struct ledger *ledger,
                                         const struct block_table *blocks,
                                         const struct heap_event *event, bool was_freed)
{
	if (event->family != FAMILY_POOL)
		return find_in_pools(ledger, blocks, event->block.address);
	if (was_freed)
		return NULL;
	return find_in_pools(ledger, blocks, event->block.address)
	               ?: find_live(blocks, event->block.address, SPACE_HEAP)
	               ?: find_live(blocks, event->block.address, SPACE_REPLACED);
}

struct heap_entry *ledger_explain_free(struct ledger *ledger, const struct heap_item *item)
{
	const struct heap_event *event = &item->event;
	const struct heap_process *process = ledger->threads[item->thread].process;
	const struct block_table *blocks = &process->blocks;
	struct heap_entry *freed = block_table_find(blocks, key_of(event)), *entry;

	if (event->family == FAMILY_UNCHECKED)
		return NULL;
	/* The module that replaces the operators may have come after the block. */
	if (event->family == FAMILY_REPLACED) {
		entry = find_live(blocks, event->block.address, SPACE_HEAP);
		return entry && entry->family < FAMILY_ANY && entry->family > FAMILY_MALLOC ? entry
		                                                                            : NULL;
	}
	if (event->family != FAMILY_POOL &&
	    (entry = find_live(blocks, event->block.address, SPACE_REPLACED)))
		return entry;
	if (!freed && !process->is_whole) {
		ledger->summary->inherited_frees++;
		return NULL;
	}
	if ((entry = find_misplaced(ledger, blocks, event, freed))) {
		ledger_add_error(ledger, HEAP_MISMATCHED_FREE, item, entry);
		return entry;
	}
	ledger_add_error(ledger, freed ? HEAP_DOUBLE_FREE : HEAP_UNKNOWN_FREE, item, freed);
	return NULL;
}

static int compare_errors(const void *left, const void *right)
{
	const struct heap_error *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a->stack, b->stack);
}

/*
 * An operator that its module does not export shows only as the malloc() or free() that it calls.
 */
static bool is_by_hidden_operator(struct trace *trace, uint32_t stack)
{
	struct stack_frames frames = { trace, stack, .has_begun = true };
	const struct trace_frame *caller = stack_frames_next(&frames);

	return caller && (g_str_has_prefix(caller->name, "operator new") ||
	                  g_str_has_prefix(caller->name, "operator delete"));
}

static bool is_excused(struct trace *trace, const struct heap_error *error)
{
	if (error->kind == HEAP_MISMATCHED_FREE &&
	    (is_by_hidden_operator(trace, error->stack) ||
	     is_by_hidden_operator(trace, error->allocated_at)))
		return true;
	/* glibc frees a dying thread's cache, and the freed blocks in it, by free(). */
	return is_all_in_libc(trace, error->stack);
}

void ledger_finish_errors(struct ledger *ledger)
{
	struct heap_summary *summary = ledger->summary;
	bool has_gaps = !trace_is_complete(ledger->trace) || summary->lost_events;
	GHashTableIter all;
	void *key;

	summary->misses_errors |= has_gaps;
	g_hash_table_iter_init(&all, ledger->errors);
	while (g_hash_table_iter_next(&all, &key, NULL)) {
		struct heap_error *error = key;

		if (error->kind != HEAP_SHORT_BLOCK &&
		    (has_gaps || is_excused(ledger->trace, error)))
			continue;
		g_hash_table_iter_steal(&all);
		g_ptr_array_add(summary->errors, error);
		summary->error_counts[error->kind] += error->count;
	}
	g_ptr_array_sort(summary->errors, compare_errors);
}

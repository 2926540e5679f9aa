/* ledger.h: the state of one pass over the heap events. Private to the files behind summary.h. */
#pragma once

#include "analysis/heap/blocks.h"
#include "analysis/heap/summary.h"
#include "trace/heap/merge.h"

enum {
	FIRST_CACHE_ORIGIN = HEAP_FAMILIES + TRACE_MAX_POOLS
};

struct heap_process {
	struct block_table blocks;
	GTree *mappings; /* of struct heap_entry, whose key is their start; or NULL */
	uint32_t threads_left;
	uint64_t end_ns;
	enum heap_fate fate; /* of what is live at its end */
	bool is_whole;       /* it began with an empty heap */
	bool is_blind, has_ended;
};

struct heap_thread {
	struct heap_process *process; /* whose memory it runs in */
	uint64_t last_key;            /* of its last allocation */
	struct heap_entry resizing;   /* live from HEAP_RESIZE until the outcome */
	struct heap_block backing;    /* if that was its last event */
};

struct ledger {
	struct trace *trace;
	const struct heap_query *query;
	enum heap_kind kind; /* the query's, but never KIND_USUAL */
	struct heap_summary *summary;
	struct heap_process *processes;
	struct heap_thread *threads;
	struct heap_process kernel; /* its mappings are blocks of pages */
	GHashTable *slab_blocks;    /* struct heap_entry by address, as all caches share those */
	uint32_t *rows;             /* by stack: 1 + its row in the summary, or 0 */
	struct heap_origin *origins;
	bool *is_counted; /* by origin: the query asks for it */
	GHashTable *errors;
	uint64_t trusted_until_ns; /* later, some threads may have gone unrecorded */

	uint64_t live_bytes, peaks;
	struct heap_period *period;
};

static inline unsigned origin_of(unsigned family, uint64_t key)
{
	uint64_t space = key >> SPACE_SHIFT;

	return space >= SPACE_FIRST_POOL ? HEAP_FAMILIES + space - SPACE_FIRST_POOL : family;
}

static inline uint64_t key_of(const struct heap_event *event)
{
	uint64_t space = event->family == FAMILY_REPLACED;

	if (G_UNLIKELY(event->family == FAMILY_POOL || event->family == FAMILY_CACHE))
		space = (event->family == FAMILY_POOL ? SPACE_FIRST_POOL : SPACE_FIRST_CACHE) +
		        event->pool;
	return block_key(event->block.address, space);
}

static inline bool ledger_counts(const struct ledger *ledger, const struct heap_event *event)
{
	return ledger->is_counted[origin_of(event->family, key_of(event))];
}

static inline bool ledger_selects(const struct ledger *ledger, uint32_t thread, uint32_t stack)
{
	const struct heap_query *query = ledger->query;

	return (!query->threads || query->threads[thread]) &&
	       (!query->stacks || query->stacks[stack]);
}

static inline struct heap_process *ledger_process(struct ledger *ledger,
                                                  const struct heap_item *item)
{
	return heap_family_is_kernel(item->event.family) ? &ledger->kernel
	                                                 : ledger->threads[item->thread].process;
}

/* What it held at the last peak is noted only when that is about to change. */
static inline struct heap_stack *ledger_row(const struct ledger *ledger, uint32_t index)
{
	struct heap_stack *row = &g_array_index(ledger->summary->stacks, struct heap_stack, index);

	row->tally.peak_bytes =
		row->peaks_seen == ledger->peaks ? row->tally.peak_bytes : row->live.bytes;
	row->peaks_seen = ledger->peaks;
	return row;
}

/*
 * Takes a block out of what is live, with no free. Returns its row, or NULL if it is not counted.
 */
static inline struct heap_stack *ledger_drop(struct ledger *ledger, const struct heap_entry *entry)
{
	if (!entry->is_counted)
		return NULL;

	struct heap_stack *row = ledger_row(ledger, entry->row);

	row->live.blocks--;
	row->live.bytes -= entry->requested;
	ledger->live_bytes -= entry->requested;
	return row;
}

/* accounts.c. The first takes any event of a block or mapping. */
void ledger_take(struct ledger *ledger, const struct heap_item *items, size_t count);
struct heap_entry ledger_open_block(struct ledger *ledger, const struct heap_item *item);
void ledger_close_block(struct ledger *ledger, const struct heap_item *item,
                        const struct heap_entry *entry);

/* mappings.c */
void ledger_take_mapping(struct ledger *ledger, const struct heap_item *item);
void ledger_restore_mapping(struct ledger *ledger, const struct heap_item *item,
                            const struct heap_entry *entry);

/* kernel.c */
void ledger_take_kernel_event(struct ledger *ledger, const struct heap_item *item);
void ledger_end_kernel(struct ledger *ledger);

/* errors.c. `entry` is the block's, or NULL. */
void ledger_add_error(struct ledger *ledger, enum heap_error_kind kind,
                      const struct heap_item *item, const struct heap_entry *entry);
/* For a free that found no live block at its key: returns the one that it must mean, or NULL. */
struct heap_entry *ledger_explain_free(struct ledger *ledger, const struct heap_item *item);
GHashTable *error_set_new(void);
void ledger_finish_errors(struct ledger *ledger);

/* origins.c */
void ledger_open_origins(struct ledger *ledger);

/* processes.c */
void ledger_open_processes(struct ledger *ledger);
void ledger_take_news(struct ledger *ledger, const struct heap_item *item);
void ledger_leave(struct ledger *ledger, const struct heap_entry *entry, enum heap_fate fate);
void ledger_end_process(struct ledger *ledger, struct heap_process *process, enum heap_fate fate);
/* For a time without tracing: what is live may be freed unseen, and what is freed was not seen. */
void ledger_lose_sight(struct ledger *ledger);
void ledger_end_resizing(struct ledger *ledger, struct heap_thread *thread);

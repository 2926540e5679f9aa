/*
 * summary.h: what a trace's allocations add up to. Memory follows the blocks that are live at once
 * and the distinct stacks, not the length of the trace.
 *
 * Stacks are as in heap events: see stack_frames(). Times are on the trace's clock. Live, peak and
 * left bytes are requested bytes.
 */
#pragma once

#include "trace/cursor.h"
#include "trace/heap/codec.h"

#define HEAP_KIND_NAMES "heap|mmap|pool|slab|kmalloc|cache|pages"

/* Pools lie inside blocks or mappings, and slabs inside pages, so these are never added up. */
enum heap_kind {
	KIND_USUAL, /* KIND_SLAB if the trace has it, or else KIND_HEAP. It has no name */
	KIND_HEAP,
	KIND_MAPPINGS,
	KIND_POOLS,
	KIND_SLAB, /* the next two together */
	KIND_KMALLOC,
	KIND_CACHES,
	KIND_PAGES,
};

/* A block that the query counts was allocated or freed. The end of a process frees none. */
struct heap_change {
	uint64_t time_ns, allocated_ns;
	uint64_t bytes, live_bytes; /* its own, and of all blocks afterwards */
	uint32_t stack;             /* that allocated it */
	bool is_free;
};

typedef void heap_listener(void *data, const struct heap_change *change);

struct heap_query {
	enum heap_kind kind;
	const char *pool;             /* for pools and caches: one name, or NULL for all */
	uint64_t since_ns, until_ns;  /* from the start of the trace */
	const bool *threads, *stacks; /* whose blocks count; NULL for all */
	GStrv suppressions;           /* LeakSanitizer's patterns, or NULL */
	void (*on_progress)(double share);
	heap_listener *listener; /* or NULL. It hears of the time before since_ns too */
	void *listener_data;
};

#define WHOLE_HEAP ((struct heap_query){ .until_ns = UINT64_MAX })

/* For the part that a cursor would cover. */
static inline struct heap_query heap_query_of(const struct trace *trace,
                                              const struct cursor_options *options)
{
	return (struct heap_query){ .since_ns = options->since_ns -
		                                MIN(options->since_ns, trace->start_ns),
		                    .until_ns = options->until_ns - trace->start_ns,
		                    .threads = options->threads,
		                    .stacks = options->stacks,
		                    .on_progress = options->on_progress };
}

struct amount {
	uint64_t blocks, bytes;
};

/* Why a block was never freed. */
enum heap_fate {
	LEFT_LEAKED,
	LEFT_KEPT, /* by libc, the loader or the C++ library, for themselves */
	LEFT_SUPPRESSED,
	LEFT_AT_EXEC,
	LEFT_LIVE, /* its process was running at the end of the trace or of the time range */
	HEAP_FATES
};

/* The counts that start anew at since_ns. */
struct heap_flow {
	uint64_t allocations, requested_bytes, allocated_bytes;
	uint64_t frees;
	uint64_t temporary; /* freed by their thread before it allocated again */
	uint64_t cross_thread_frees, cross_cpu_frees, cross_node_frees;
	double lifetime_ns; /* the sum over the frees */
};

struct heap_tally {
	struct heap_flow flow;
	uint64_t peak_bytes; /* what it held at the peak of the whole */
	struct amount at_since;
	struct amount left[HEAP_FATES];
};

struct heap_stack {
	struct amount live; /* for the analysis itself, like the next */
	uint64_t peaks_seen;
	uint64_t most_waste; /* allocated but not requested, in one block */
	struct heap_tally tally;
	uint32_t stack;
	struct heap_block most_wasteful;
	uint64_t most_wasteful_ns;
};

/* A family of calls, a pool or a cache. These are counted whatever the query's kind. */
struct heap_origin {
	const char *name;
	bool is_pool, is_cache; /* FAMILY_CACHE has the sum of the caches */
	uint64_t allocations, frees, requested_bytes, allocated_bytes;
};

struct size_class {
	uint64_t allocations, requested_bytes, allocated_bytes;
};

struct heap_period {
	uint64_t start_ns, most_bytes, allocations;
};

enum heap_error_kind {
	HEAP_MISMATCHED_FREE,
	HEAP_DOUBLE_FREE,
	HEAP_UNKNOWN_FREE,
	HEAP_WRONG_SIZE,
	HEAP_SHORT_BLOCK,
	HEAP_ERROR_KINDS
};

/* All the errors of one kind with the same stacks. A stack that does not apply is 0. */
struct heap_error {
	enum heap_error_kind kind;
	uint32_t stack, allocated_at, freed_at;
	uint64_t count;

	/* Of the first. */
	struct heap_event event;
	uint64_t time_ns, requested;
	uint32_t thread;
	const struct heap_origin *origin; /* of the block, or NULL */
};

enum {
	HEAP_POWERS = 65,
	HEAP_PERIODS = 100,
};

struct heap_summary {
	struct heap_tally total;
	uint64_t peak_ns;
	/* Of blocks from before a fork or the trace, or that were not seen. */
	uint64_t inherited_frees;
	uint64_t lost_events;
	bool misses_errors; /* some frees could not be checked */

	GArray *stacks;  /* of struct heap_stack: those with anything to show */
	GArray *origins; /* of struct heap_origin */
	GArray *by_gfp;  /* of struct size_class */
	GPtrArray *errors;
	uint64_t error_counts[HEAP_ERROR_KINDS];

	/*
	 * By heap_power() of the bytes requested, and of the nanoseconds from allocation to free.
	 */
	struct size_class sizes[HEAP_POWERS];
	uint64_t lifetimes[HEAP_POWERS];
	struct heap_period periods[HEAP_PERIODS];
};

/* The least N for which `value` is at most 2^N. */
static inline unsigned heap_power(uint64_t value)
{
	return value > 1 ? 64 - __builtin_clzll(value - 1) : 0;
}

/* Fails if the trace was not recorded with --heap, or past a limit. */
struct heap_summary *heap_summarise(struct trace *trace, const struct heap_query *query,
                                    GError **error);
void heap_summary_free(struct heap_summary *summary);
DEFINE_AUTO(heap_summary)

void heap_tally_add(struct heap_tally *sum, const struct heap_tally *part);

static inline uint64_t heap_error_count(const struct heap_summary *summary)
{
	uint64_t count = 0;

	for (int kind = 0; kind < HEAP_ERROR_KINDS; kind++)
		count += summary->error_counts[kind];
	return count;
}

/* "malloc", "new[]", "delete", "munmap" and so on. */
const char *heap_call_name(const struct heap_event *event);

/* sites.h: adds a summary's stacks up by the function that allocated, and puts rows in order. */
#pragma once

#include "analysis/heap/summary.h"

/* Both frames are never NULL, and are those of its stack with the most allocations. */
struct heap_site {
	const struct trace_frame *function; /* the innermost outside the allocator and new */
	const struct trace_frame *owner;    /* the innermost outside the C++ library as well */
	struct heap_tally tally;
	uint64_t most_allocations;
};

enum site_grouping {
	SITES_BY_OWNER,
	SITES_BY_FUNCTION_AND_OWNER,
};

/* An array of struct heap_site. */
GArray *heap_sites(struct trace *trace, const struct heap_summary *summary,
                   enum site_grouping grouping);

/* With an empty tally. */
struct heap_site heap_site_of(struct trace *trace, uint32_t stack);

#define HEAP_MEASURE_NAMES "allocations|bytes|waste|peak|leaked|temporary|live|growth"

enum heap_measure {
	MEASURE_ALLOCATIONS,
	MEASURE_BYTES,
	MEASURE_WASTE,
	MEASURE_PEAK,
	MEASURE_LEAKED,
	MEASURE_TEMPORARY,
	MEASURE_LIVE,
	MEASURE_GROWTH,
};

int64_t heap_measure(const struct heap_tally *tally, enum heap_measure measure);

/* The greatest first. */
void heap_sort_sites(GArray *sites, enum heap_measure measure);

/* Pointers to the summary's struct heap_stack, the greatest first. */
GPtrArray *heap_sorted_stacks(const struct heap_summary *summary, enum heap_measure measure);

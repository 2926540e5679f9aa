#include "analysis/heap/sites.h"

#include <string.h>

#include "base/compare.h"
#include "base/hash.h"

static const struct trace_frame no_frame = { .name = "(no stack)", .function = NO_FUNCTION };

/* Of C++ or Rust. What is inlined from it may have no qualified name. */
static bool is_standard_library(const struct trace_frame *frame)
{
	return g_str_has_prefix(frame->name, "std::") ||
	       g_str_has_prefix(frame->name, "__gnu_cxx::") ||
	       g_str_has_prefix(frame->name + (*frame->name == '<'), "alloc::") ||
	       (frame->file && strstr(frame->file, "/include/c++/")) ||
	       (frame->file && strstr(frame->file, "/library/alloc/src/"));
}

struct heap_site heap_site_of(struct trace *trace, uint32_t stack)
{
	struct stack_frames frames = stack_frames(trace, stack);
	const struct trace_frame *function = stack_frames_next(&frames) ?: &no_frame;
	const struct trace_frame *owner = function;

	while (owner && (is_standard_library(owner) ||
	                 g_str_has_prefix(trace_frame_module(trace, owner), "libstdc++.")))
		owner = stack_frames_next(&frames);
	return (struct heap_site){ function, .owner = owner ?: function };
}

/* Many frames are one function: it has many calls, and may be inlined in many places. */
struct functions {
	struct trace *trace;
	GHashTable *by_frame, *by_name; /* to a number, from 1 */
};

static uint64_t function_number(struct functions *functions, const struct trace_frame *frame)
{
	void *number = g_hash_table_lookup(functions->by_frame, frame);

	if (number)
		return GPOINTER_TO_SIZE(number);

	char *name = g_strjoin("\n", frame->name, trace_frame_module(functions->trace, frame),
	                       frame->file, NULL);

	number = g_hash_table_lookup(functions->by_name, name)
	                 ?: GSIZE_TO_POINTER(g_hash_table_size(functions->by_name) + 1);
	g_hash_table_insert(functions->by_name, name, number);
	g_hash_table_insert(functions->by_frame, (void *)frame, number);
	return GPOINTER_TO_SIZE(number);
}

GArray *heap_sites(struct trace *trace, const struct heap_summary *summary,
                   enum site_grouping grouping)
{
	g_autoptr(GHashTable) by_frame = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) by_name =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) places =
		g_hash_table_new(hash_packed_key, NULL); /* to 1 + the index */
	struct functions functions = { trace, by_frame, by_name };
	GArray *sites = g_array_new(false, false, sizeof(struct heap_site));

	for (guint i = 0; i < summary->stacks->len; i++) {
		const struct heap_stack *row =
			&g_array_index(summary->stacks, struct heap_stack, i);
		struct heap_site found = heap_site_of(trace, row->stack);
		uint64_t key = function_number(&functions, found.owner);

		if (grouping == SITES_BY_FUNCTION_AND_OWNER)
			key |= function_number(&functions, found.function) << 32;

		size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(places, GSIZE_TO_POINTER(key)));

		if (!place) {
			place = g_array_append_val(sites, found)->len;
			g_hash_table_insert(places, GSIZE_TO_POINTER(key), GSIZE_TO_POINTER(place));
		}

		struct heap_site *site = &g_array_index(sites, struct heap_site, place - 1);

		heap_tally_add(&site->tally, &row->tally);
		if (row->tally.flow.allocations > site->most_allocations) {
			site->most_allocations = row->tally.flow.allocations;
			site->function = found.function;
			site->owner = found.owner;
		}
	}
	return sites;
}

int64_t heap_measure(const struct heap_tally *tally, enum heap_measure measure)
{
	const struct heap_flow *flow = &tally->flow;
	const uint64_t measures[] = {
		[MEASURE_ALLOCATIONS] = flow->allocations,
		[MEASURE_BYTES] = flow->requested_bytes,
		[MEASURE_WASTE] = flow->allocated_bytes - flow->requested_bytes,
		[MEASURE_PEAK] = tally->peak_bytes,
		[MEASURE_LEAKED] = tally->left[LEFT_LEAKED].bytes,
		[MEASURE_TEMPORARY] = flow->temporary,
		[MEASURE_LIVE] = tally->left[LEFT_LIVE].bytes,
		[MEASURE_GROWTH] = tally->left[LEFT_LIVE].bytes + tally->left[LEFT_LEAKED].bytes +
		                   tally->left[LEFT_KEPT].bytes +
		                   tally->left[LEFT_SUPPRESSED].bytes +
		                   tally->left[LEFT_AT_EXEC].bytes - tally->at_since.bytes,
	};

	return measures[measure];
}

static int compare_tallies(const struct heap_tally *a, const struct heap_tally *b,
                           const enum heap_measure *measure)
{
	return COMPARE(heap_measure(b, *measure), heap_measure(a, *measure))
	               ?: COMPARE(b->flow.requested_bytes, a->flow.requested_bytes);
}

static int compare_sites(const void *left, const void *right, void *measure)
{
	const struct heap_site *a = left, *b = right;

	return compare_tallies(&a->tally, &b->tally, measure)
	               ?: strcmp(a->owner->name, b->owner->name);
}

void heap_sort_sites(GArray *sites, enum heap_measure measure)
{
	g_array_sort_with_data(sites, compare_sites, &measure);
}

static int compare_stacks(const void *left, const void *right, void *measure)
{
	const struct heap_stack *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_tallies(&a->tally, &b->tally, measure);
}

GPtrArray *heap_sorted_stacks(const struct heap_summary *summary, enum heap_measure measure)
{
	GPtrArray *stacks = g_ptr_array_sized_new(summary->stacks->len);

	for (guint i = 0; i < summary->stacks->len; i++)
		g_ptr_array_add(stacks, &g_array_index(summary->stacks, struct heap_stack, i));
	g_ptr_array_sort_with_data(stacks, compare_stacks, &measure);
	return stacks;
}

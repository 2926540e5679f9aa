#include "export/heap.h"

#include "analysis/heap/sites.h"

struct heap_summary *export_heap_summary(struct export *job, heap_listener *listener, void *data,
                                         GError **error)
{
	struct heap_query query = heap_query_of(job->trace, &job->selection);

	query.listener = listener;
	query.listener_data = data;

	struct heap_summary *summary = heap_summarise(job->trace, &query, error);

	if (summary)
		job->lost_events = MAX(job->lost_events, summary->lost_events);
	return summary;
}

struct stack_tree *heap_tree_new(const struct export *job, bool has_lines)
{
	return stack_tree_new(job->trace, &job->selection,
	                      stacks_new(WEIGHT_ALLOCATIONS, WEIGHT_STACKS), has_lines);
}

struct stacks *stacks_of_heap(const struct export *job, const struct heap_summary *summary,
                              bool has_lines)
{
	static const enum heap_measure measures[MAX_WEIGHTS] = { MEASURE_ALLOCATIONS, MEASURE_BYTES,
		                                                 MEASURE_PEAK, MEASURE_LEAKED };
	AUTO(stack_tree) tree = heap_tree_new(job, has_lines);

	for (size_t i = 0; i < summary->stacks->len; i++) {
		const struct heap_stack *row =
			&g_array_index(summary->stacks, struct heap_stack, i);
		uint32_t node = stack_tree_node(tree, row->stack);

		for (size_t weight = 0; weight < MAX_WEIGHTS; weight++)
			stacks_node(tree->stacks, node)->weights[weight] +=
				heap_measure(&row->tally, measures[weight]);
	}
	return g_steal_pointer(&tree->stacks);
}

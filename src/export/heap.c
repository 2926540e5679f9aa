#include "export/heap.h"

#include "analysis/heap/sites.h"
#include "base/error.h"
#include "base/hash.h"

/* A frame on the way out, and the stack that starts with it, or 0. */
struct step {
	const struct trace_frame *frame;
	uint32_t stack;
};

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

bool check_heap_selection(const struct export *job, GError **error)
{
	return !(job->selection.roles || job->selection.threads) ||
	       fail(error, ERROR_USAGE,
	            "allocations can be selected only with --since and --until");
}

struct heap_tree *heap_tree_new(struct trace *trace, bool has_lines)
{
	struct heap_tree *tree = g_new(struct heap_tree, 1);

	*tree = (struct heap_tree){
		.stacks = stacks_new(WEIGHT_ALLOCATIONS, WEIGHT_KINDS),
		.trace = trace,
		.has_lines = has_lines,
		.nodes = g_new0(uint32_t, 2 * (trace->heap.stacks->len + 1)),
		.frames = has_lines ? g_hash_table_new(NULL, NULL)
		                    : g_hash_table_new(g_str_hash, g_str_equal),
		.children = g_hash_table_new(hash_packed_key, NULL),
		.path = g_array_new(false, false, sizeof(struct step)),
	};
	return tree;
}

void heap_tree_free(struct heap_tree *tree)
{
	g_clear_pointer(&tree->stacks, stacks_free);
	g_free(tree->nodes);
	g_hash_table_unref(tree->frames);
	g_hash_table_unref(tree->children);
	g_array_unref(tree->path);
	g_free(tree);
}

static uint32_t find_frame(struct heap_tree *tree, const struct trace_frame *frame)
{
	void *key = tree->has_lines ? (void *)frame : (void *)frame->name;
	uint32_t place = GPOINTER_TO_UINT(g_hash_table_lookup(tree->frames, key));

	if (!place) {
		struct trace_function function = trace_frame_function(tree->trace, frame);
		struct stack_frame added = { frame->name, function.symbol, frame->file, frame->line,
			                     function.module };

		place = g_array_append_val(tree->stacks->frames, added)->len;
		g_hash_table_insert(tree->frames, key, GUINT_TO_POINTER(place));
	}
	return place - 1;
}

static uint32_t find_child(struct heap_tree *tree, uint32_t parent, const struct trace_frame *frame)
{
	struct stack_node node = { .parent = parent, .frame = find_frame(tree, frame) };
	void *edge = GSIZE_TO_POINTER((uint64_t)parent << 32 | node.frame);
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(tree->children, edge));

	if (!id) {
		id = g_array_append_val(tree->stacks->nodes, node)->len - 1;
		g_hash_table_insert(tree->children, edge, GUINT_TO_POINTER(id));
	}
	return id;
}

/* A stack has one node as an event's, without the frames of operator new, and one as a caller. */
static uint32_t *known_node(const struct heap_tree *tree, uint32_t stack, bool is_caller)
{
	return &tree->nodes[2 * (size_t)stack + is_caller];
}

uint32_t heap_tree_node(struct heap_tree *tree, uint32_t stack)
{
	uint32_t *result = known_node(tree, stack, false), node = 0;
	struct stack_frames frames = stack_frames(tree->trace, stack);

	if (*result)
		return *result;
	g_array_set_size(tree->path, 0);
	for (;;) {
		struct step step = { .stack = frames.has_begun && frames.index == 0 ? frames.stack
			                                                            : 0 };

		if (step.stack && (node = *known_node(tree, step.stack, true)))
			break;
		if (!(step.frame = stack_frames_next(&frames)))
			break;
		g_array_append_val(tree->path, step);
	}
	for (size_t i = tree->path->len; i-- > 0;) {
		const struct step *step = &g_array_index(tree->path, struct step, i);

		*known_node(tree, step->stack, true) = node = find_child(tree, node, step->frame);
	}
	return *result = node ?: find_child(tree, 0, heap_site_of(tree->trace, 0).function);
}

struct stacks *stacks_of_heap(struct trace *trace, const struct heap_summary *summary,
                              bool has_lines)
{
	static const enum heap_measure measures[MAX_WEIGHTS] = { MEASURE_ALLOCATIONS, MEASURE_BYTES,
		                                                 MEASURE_PEAK, MEASURE_LEAKED };
	AUTO(heap_tree) tree = heap_tree_new(trace, has_lines);

	for (size_t i = 0; i < summary->stacks->len; i++) {
		const struct heap_stack *row =
			&g_array_index(summary->stacks, struct heap_stack, i);
		uint32_t node = heap_tree_node(tree, row->stack);

		for (size_t weight = 0; weight < MAX_WEIGHTS; weight++)
			stacks_node(tree->stacks, node)->weights[weight] +=
				heap_measure(&row->tally, measures[weight]);
	}
	return g_steal_pointer(&tree->stacks);
}

#include "export/heap.h"

#include "analysis/heap/sites.h"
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

struct heap_tree *heap_tree_new(const struct export *job, bool has_lines)
{
	struct trace *trace = job->trace;
	struct heap_tree *tree = g_new(struct heap_tree, 1);

	*tree = (struct heap_tree){
		.stacks = stacks_new(WEIGHT_ALLOCATIONS, WEIGHT_STACKS),
		.trace = trace,
		.selection = &job->selection,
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

static uint32_t place_of_frame(struct heap_tree *tree, const void *key, struct stack_frame frame)
{
	uint32_t place = GPOINTER_TO_UINT(g_hash_table_lookup(tree->frames, key));

	if (!place) {
		place = g_array_append_val(tree->stacks->frames, frame)->len;
		g_hash_table_insert(tree->frames, (void *)key, GUINT_TO_POINTER(place));
	}
	return place - 1;
}

static uint32_t find_edge(struct heap_tree *tree, uint32_t parent, uint32_t frame)
{
	struct stack_node node = { .parent = parent, .frame = frame };
	void *edge = GSIZE_TO_POINTER((uint64_t)parent << 32 | node.frame);
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(tree->children, edge));

	if (!id) {
		id = g_array_append_val(tree->stacks->nodes, node)->len - 1;
		g_hash_table_insert(tree->children, edge, GUINT_TO_POINTER(id));
	}
	return id;
}

static uint32_t find_child(struct heap_tree *tree, uint32_t parent, const struct trace_frame *frame)
{
	struct trace_function function = trace_frame_function(tree->trace, frame);
	struct stack_frame shown = { frame->name, function.symbol, frame->file, frame->line,
		                     function.module };

	return find_edge(
		tree, parent,
		place_of_frame(tree, tree->has_lines ? (const void *)frame : frame->name, shown));
}

/* A stack has one node as an event's, without the frames of operator new, and one as a caller. */
static uint32_t *known_node(const struct heap_tree *tree, uint32_t stack, bool is_caller)
{
	return &tree->nodes[2 * (size_t)stack + is_caller];
}

/* Which frames show depends on their callers, so no caller's node can be reused. */
static uint32_t find_shown_node(struct heap_tree *tree, struct stack_frames frames)
{
	const struct trace_frame *first = (const void *)tree->trace->heap.frames->data;
	g_autoptr(GPtrArray) path = g_ptr_array_new();
	uint32_t node = 0, depth = 0;
	bool is_under = false;

	for (const struct trace_frame *frame; (frame = stack_frames_next(&frames));)
		g_ptr_array_add(path, (void *)frame);
	for (size_t i = path->len; i-- > 0 && depth < tree->selection->max_depth;) {
		const struct trace_frame *frame = path->pdata[i];
		uint8_t roles = tree->selection->frame_roles[frame - first];

		is_under = is_under || roles & ROLE_ROOT;
		if (is_under && roles & ROLE_SHOWN) {
			node = find_child(tree, node, frame);
			depth++;
		}
	}
	return node;
}

static uint32_t find_whole_node(struct heap_tree *tree, struct stack_frames frames)
{
	uint32_t node = 0;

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
	return node;
}

uint32_t heap_tree_node(struct heap_tree *tree, uint32_t stack)
{
	uint32_t *known = known_node(tree, stack, false);

	if (*known)
		return *known;

	uint32_t node = (tree->selection->roles ? find_shown_node : find_whole_node)(
		tree, stack_frames(tree->trace, stack));

	return *known = node ?: find_child(tree, 0, heap_site_of(tree->trace, 0).function);
}

struct stacks *stacks_of_heap(const struct export *job, const struct heap_summary *summary,
                              bool has_lines)
{
	static const enum heap_measure measures[MAX_WEIGHTS] = { MEASURE_ALLOCATIONS, MEASURE_BYTES,
		                                                 MEASURE_PEAK, MEASURE_LEAKED };
	AUTO(heap_tree) tree = heap_tree_new(job, has_lines);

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

static void count_stack(struct heap_tree *tree, uint32_t stack, struct stack_frame leaf)
{
	uint32_t caller = heap_tree_node(tree, stack);
	uint32_t node = find_edge(tree, caller, place_of_frame(tree, leaf.name, leaf));

	stacks_node(tree->stacks, node)->weights[0]++;
}

static void count_call(void *view, G_GNUC_UNUSED const struct trace_thread *thread,
                       struct call *call, G_GNUC_UNUSED uint64_t time_ns)
{
	struct heap_tree *tree = view;

	if (call->values && call->values->stack && call->origin == CALL_ENTERED)
		count_stack(tree, call->values->stack, function_frame(tree->trace, call->function));
}

static void count_firing(void *tree, G_GNUC_UNUSED const struct trace_thread *thread,
                         G_GNUC_UNUSED struct call *top, const struct firing *firing)
{
	const char *name = firing->type->name;

	if (firing->stack)
		count_stack(tree, firing->stack,
		            (struct stack_frame){ name, name, .module = NO_MODULE });
}

struct stacks *stacks_as_recorded(struct export *job, bool has_lines, GError **error)
{
	static const struct visitor visitor = { .enter = count_call, .fire = count_firing };
	AUTO(heap_tree) tree = heap_tree_new(job, has_lines);
	AUTO(cursor) cursor = cursor_new(job->trace, &job->selection);

	/* The selection chooses the calls and events; their stacks stay whole. */
	tree->selection = &(struct cursor_options){ 0 };
	tree->stacks->first = WEIGHT_STACKS;
	tree->stacks->end = WEIGHT_KINDS;
	if (!cursor_walk(cursor, &visitor, tree, error))
		return NULL;
	job->lost_events = cursor_lost_events(cursor);
	return g_steal_pointer(&tree->stacks);
}

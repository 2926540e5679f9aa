#include "export/stack_tree.h"

#include "analysis/heap/sites.h"
#include "base/hash.h"

/* A frame on the way out, and the stack that starts with it, or 0. */
struct step {
	const struct trace_frame *frame;
	uint32_t stack;
};

struct stack_tree *stack_tree_new(struct trace *trace, const struct cursor_options *selection,
                                  struct stacks *stacks, bool has_lines)
{
	struct stack_tree *tree = g_new(struct stack_tree, 1);

	*tree = (struct stack_tree){
		.stacks = stacks,
		.trace = trace,
		.selection = selection,
		.has_lines = has_lines,
		.nodes = g_new0(uint32_t, 2 * (trace->heap.stacks->len + 1)),
		.frames = has_lines ? g_hash_table_new(NULL, NULL)
		                    : g_hash_table_new(g_str_hash, g_str_equal),
		.children = g_hash_table_new(hash_packed_key, NULL),
		.path = g_array_new(false, false, sizeof(struct step)),
	};
	return tree;
}

void stack_tree_free(struct stack_tree *tree)
{
	g_clear_pointer(&tree->stacks, stacks_free);
	g_free(tree->nodes);
	g_hash_table_unref(tree->frames);
	g_hash_table_unref(tree->children);
	g_array_unref(tree->path);
	g_free(tree);
}

static uint32_t place_of_frame(struct stack_tree *tree, const void *key, struct stack_frame frame)
{
	uint32_t place = GPOINTER_TO_UINT(g_hash_table_lookup(tree->frames, key));

	if (!place) {
		place = g_array_append_val(tree->stacks->frames, frame)->len;
		g_hash_table_insert(tree->frames, (void *)key, GUINT_TO_POINTER(place));
	}
	return place - 1;
}

static uint32_t find_edge(struct stack_tree *tree, uint32_t parent, uint32_t frame)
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

static uint32_t find_child(struct stack_tree *tree, uint32_t parent,
                           const struct trace_frame *frame)
{
	struct trace_function function = trace_frame_function(tree->trace, frame);
	struct stack_frame shown = { frame->name, function.symbol, frame->file, frame->line,
		                     function.module };

	return find_edge(
		tree, parent,
		place_of_frame(tree, tree->has_lines ? (const void *)frame : frame->name, shown));
}

/* A stack has one node as an event's, without the frames of operator new, and one as a caller. */
static uint32_t *known_node(const struct stack_tree *tree, uint32_t stack, bool is_caller)
{
	return &tree->nodes[2 * (size_t)stack + is_caller];
}

/* Which frames show depends on their callers, so no caller's node can be reused. */
static uint32_t find_shown_node(struct stack_tree *tree, struct stack_frames frames)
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

static uint32_t find_whole_node(struct stack_tree *tree, struct stack_frames frames)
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

uint32_t stack_tree_node(struct stack_tree *tree, uint32_t stack)
{
	uint32_t *known = known_node(tree, stack, false);

	if (*known)
		return *known;

	uint32_t node = (tree->selection->roles ? find_shown_node : find_whole_node)(
		tree, stack_frames(tree->trace, stack));

	return *known = node ?: find_child(tree, 0, heap_site_of(tree->trace, 0).function);
}

uint32_t stack_tree_leaf(struct stack_tree *tree, uint32_t stack, struct stack_frame leaf)
{
	uint32_t caller = stack_tree_node(tree, stack);

	return find_edge(tree, caller, place_of_frame(tree, leaf.name, leaf));
}

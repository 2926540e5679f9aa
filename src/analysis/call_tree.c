#include "analysis/call_tree.h"

#include "base/error.h"
#include "base/units.h"

enum {
	MAX_NODES = 4000000,
	FIRST_INDEX_BITS = 12,
};

struct builder {
	struct call_tree *tree;
	struct cursor *cursor;
	/* Open addressing, of node ids; a GHashTable would cost more than all else that a call
	 * does. */
	uint32_t *index;
	unsigned index_bits;
};

/* Where the node's id is, or the empty place where it belongs. */
ALWAYS_INLINE uint32_t *find_node(const struct builder *builder, uint32_t parent, uint32_t function)
{
	uint64_t hash = ((uint64_t)function << 32 | parent) * UINT64_C(0x9e3779b97f4a7c15);
	size_t mask = ((size_t)1 << builder->index_bits) - 1;

	for (size_t at = hash >> (64 - builder->index_bits);; at = (at + 1) & mask) {
		const struct tree_node *node = call_tree_node(builder->tree, builder->index[at]);

		if (G_LIKELY(node->parent == parent && node->function == function) ||
		    !builder->index[at])
			return &builder->index[at];
	}
}

static void build_index(struct builder *builder, unsigned bits)
{
	g_free(builder->index);
	builder->index = g_new0(uint32_t, (size_t)1 << bits);
	builder->index_bits = bits;
	for (uint32_t id = 1; id < builder->tree->nodes->len; id++) {
		const struct tree_node *node = call_tree_node(builder->tree, id);

		*find_node(builder, node->parent, node->function) = id;
	}
}

static uint32_t add_node(struct builder *builder, uint32_t parent, uint32_t function)
{
	GArray *nodes = builder->tree->nodes;
	struct tree_node node = { .parent = parent, .function = function };
	uint32_t id = nodes->len;

	if (id > MAX_NODES) {
		cursor_stop(builder->cursor);
		return 0;
	}
	*find_node(builder, parent, function) = id;
	g_array_append_val(nodes, node);
	/* A small index is kept sparse, as each collision is a mispredicted branch. */
	if (id >> (builder->index_bits - (builder->index_bits < 20 ? 3 : 1)))
		build_index(builder, builder->index_bits + 1);
	return id;
}

ALWAYS_INLINE void enter_node(void *builder, G_GNUC_UNUSED const struct trace_thread *thread,
                              struct call *call, G_GNUC_UNUSED uint64_t time_ns)
{
	uint32_t id = *find_node(builder, call->tag, call->function);

	call->tag = G_LIKELY(id) ? id : add_node(builder, call->tag, call->function);
}

ALWAYS_INLINE void leave_node(void *builder, G_GNUC_UNUSED const struct trace_thread *thread,
                              struct call *call, struct call_end end)
{
	struct tree_node *node = call_tree_node(((struct builder *)builder)->tree, call->tag);

	node->calls += call->origin == CALL_ENTERED;
	node->total_ns += end.stint_ns;
	node->self_ns += call->self_ns;
}

struct call_tree *call_tree_new(struct cursor *cursor, GError **error)
{
	static const struct visitor visitor = { .enter = enter_node, .leave = leave_node };
	AUTO(call_tree) tree = g_new(struct call_tree, 1);
	struct builder builder = { .tree = tree, .cursor = cursor };
	struct tree_node root = { .function = NO_FUNCTION };

	tree->nodes = g_array_new(false, false, sizeof(root));
	g_array_append_val(tree->nodes, root);
	build_index(&builder, FIRST_INDEX_BITS);

	bool has_walked = cursor_walk(cursor, &visitor, &builder, error);

	g_free(builder.index);
	if (has_walked && tree->nodes->len > MAX_NODES)
		has_walked =
			fail(error, ERROR_FAILED,
		             "the call tree has over %s paths, which is the limit; narrow it with "
		             "--depth, --under, -f or --notrace",
		             format_count(MAX_NODES).text);
	return has_walked ? g_steal_pointer(&tree) : NULL;
}

void call_tree_free(struct call_tree *tree)
{
	g_array_unref(tree->nodes);
	g_free(tree);
}

#include "analysis/call_tree.h"

#include "analysis/tree_builder.h"
#include "base/error.h"
#include "base/units.h"

enum {
	MAX_NODES = 4000000,
	MAX_THINNED_NODES = 1000000,
	MAX_THINNED_DEPTH = 300,
	FIRST_INDEX_BITS = 14,
};

static void grow_index(struct tree_builder *builder)
{
	g_autofree uint32_t *old = builder->index;
	size_t old_size = (size_t)1 << builder->index_bits++;

	builder->index = g_new0(uint32_t, 2 * old_size);
	for (size_t i = 0; i < old_size; i++) {
		const struct tree_node *node = call_tree_node(builder->tree, old[i]);

		if (old[i])
			*tree_builder_find(builder, node->parent, node->function) = old[i];
	}
}

uint32_t tree_builder_add_apart(struct tree_builder *builder, uint32_t parent, uint32_t function)
{
	GArray *nodes = builder->tree->nodes;
	struct tree_node node = { .parent = parent, .function = function };

	if (nodes->len > MAX_NODES) {
		cursor_stop(builder->cursor);
		return 0;
	}
	return g_array_append_val(nodes, node)->len - 1;
}

static bool has_room(const struct tree_builder *builder, const struct call *call)
{
	uint64_t used = (uint64_t)call->depth * (MAX_THINNED_NODES / MAX_THINNED_DEPTH);

	return call->tag != builder->sink && used + builder->tree->nodes->len < MAX_THINNED_NODES;
}

uint32_t tree_builder_add(struct tree_builder *builder, const struct call *call)
{
	if (builder->sink && !has_room(builder, call)) {
		builder->tree->is_thinned = true;
		return builder->sink;
	}

	uint32_t id = tree_builder_add_apart(builder, call->tag, call->function);

	*tree_builder_find(builder, call->tag, call->function) = id;
	/* A small index is kept sparse, as each collision is a mispredicted branch. */
	if (id >> (builder->index_bits - (builder->index_bits < LARGE_INDEX_BITS ? 3 : 1)))
		grow_index(builder);
	return id;
}

void tree_builder_add_waits(struct tree_builder *builder, uint32_t id, const struct waited *waited)
{
	GArray *sums = builder->tree->waited;

	g_array_set_size(sums, MAX(sums->len, id + 1));
	waited_add(&g_array_index(sums, struct waited, id), waited);
}

struct tree_builder tree_builder_start(struct cursor *cursor)
{
	struct call_tree *tree = g_new0(struct call_tree, 1);
	struct tree_node root = { .function = NO_FUNCTION };

	tree->nodes = g_array_new(false, false, sizeof(root));
	tree->waited = g_array_new(false, true, sizeof(struct waited));
	g_array_append_val(tree->nodes, root);
	return (struct tree_builder){ tree, cursor, g_new0(uint32_t, 1 << FIRST_INDEX_BITS),
		                      FIRST_INDEX_BITS, 0 };
}

struct tree_builder tree_builder_start_thinning(struct cursor *cursor)
{
	struct tree_builder builder = tree_builder_start(cursor);

	builder.sink = tree_builder_add_apart(&builder, 0, NO_FUNCTION);
	return builder;
}

struct call_tree *tree_builder_finish(struct tree_builder *builder, bool has_walked, GError **error)
{
	AUTO(call_tree) tree = builder->tree;

	g_free(builder->index);
	if (has_walked && tree->nodes->len > MAX_NODES)
		has_walked =
			fail(error, ERROR_FAILED,
		             "the call tree has over %s paths, which is the limit; narrow it with "
		             "--depth, --under, -f or --notrace",
		             format_count(MAX_NODES).text);
	return has_walked ? g_steal_pointer(&tree) : NULL;
}

struct call_tree *call_tree_new(struct cursor *cursor, GError **error)
{
	static const struct visitor visitor = { .enter = tree_builder_enter,
		                                .leave = tree_builder_leave };
	struct tree_builder builder = tree_builder_start(cursor);

	return tree_builder_finish(&builder, cursor_walk(cursor, &visitor, &builder, error), error);
}

void call_tree_free(struct call_tree *tree)
{
	g_array_unref(tree->nodes);
	g_array_unref(tree->waited);
	g_free(tree);
}

/* call_tree.h: the calls of all threads, merged by the path of functions that led to them. */
#pragma once

#include "trace/cursor.h"

struct tree_node {
	uint32_t parent, function;
	uint64_t calls, total_ns, self_ns;
};

struct call_tree {
	/* A parent comes before its children; the first is the root, with no function. */
	GArray *nodes;
	GArray *waited;  /* by node, up to the last that has waited */
	bool is_thinned; /* some paths are left out, and one more node has no function */
};

/* Fails if there are too many paths. */
struct call_tree *call_tree_new(struct cursor *cursor, GError **error);
void call_tree_free(struct call_tree *tree);
DEFINE_AUTO(call_tree)

/* NULL if the node's calls never waited. */
static inline const struct waited *call_tree_waited(const struct call_tree *tree, uint32_t id)
{
	return id < tree->waited->len ? &g_array_index(tree->waited, struct waited, id) : NULL;
}

static inline struct tree_node *call_tree_node(const struct call_tree *tree, uint32_t id)
{
	return &g_array_index(tree->nodes, struct tree_node, id);
}

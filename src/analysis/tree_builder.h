/* tree_builder.h: the visitor that makes a call tree, for walks that do more besides. */
#pragma once

#include "analysis/call_tree.h"
#include "base/hash.h"

enum {
	LARGE_INDEX_BITS = 20,
	NEAR_TRIES = 3,
};

struct tree_builder {
	struct call_tree *tree;
	struct cursor *cursor;
	/* Open addressing, of node ids: a GHashTable would cost more than the rest of a call. */
	uint32_t *index;
	unsigned index_bits;
	uint32_t sink; /* takes the calls that are left out; 0 if none may be */
};

struct tree_builder tree_builder_start(struct cursor *cursor);

/* This one never fails for size: the fuller the tree, the shallower a new path has to be. */
struct tree_builder tree_builder_start_thinning(struct cursor *cursor);

/* NULL if the walk had failed, or if there were too many paths. */
struct call_tree *tree_builder_finish(struct tree_builder *builder, bool has_walked,
                                      GError **error);

/* A node that no other call will share. */
uint32_t tree_builder_add_apart(struct tree_builder *builder, uint32_t parent, uint32_t function);

/* For tree_builder_enter(). */
uint32_t tree_builder_add(struct tree_builder *builder, const struct call *call);

/* For tree_builder_leave(). */
void tree_builder_add_waits(struct tree_builder *builder, uint32_t id, const struct waited *waited);

ALWAYS_INLINE bool tree_builder_ends_at(const struct tree_builder *builder, size_t at,
                                        uint32_t parent, uint32_t function)
{
	const struct tree_node *node = call_tree_node(builder->tree, builder->index[at]);

	return G_LIKELY(node->parent == parent && node->function == function) ||
	       !builder->index[at];
}

/* Where the node's id is, or the empty place where it belongs. */
ALWAYS_INLINE uint32_t *tree_builder_find(const struct tree_builder *builder, uint32_t parent,
                                          uint32_t function)
{
	uint64_t hash = ((uint64_t)function << 32 | parent) * HASH_MULTIPLIER;
	size_t mask = ((size_t)1 << builder->index_bits) - 1;

	/*
	 * Nodes that were made together are visited together. An index that overflows the cache
	 * keeps them together too, and scatters only those that find no room near their parent.
	 */
	if (builder->index_bits >= LARGE_INDEX_BITS) {
		size_t near = (size_t)parent * 2 + (hash >> 60);

		for (size_t at = near; at < near + NEAR_TRIES; at++)
			if (tree_builder_ends_at(builder, at & mask, parent, function))
				return &builder->index[at & mask];
	}
	for (size_t at = hash >> (64 - builder->index_bits);; at = (at + 1) & mask)
		if (tree_builder_ends_at(builder, at, parent, function))
			return &builder->index[at];
}

ALWAYS_INLINE void tree_builder_enter(void *builder,
                                      G_GNUC_UNUSED const struct trace_thread *thread,
                                      struct call *call, G_GNUC_UNUSED uint64_t time_ns)
{
	uint32_t id = *tree_builder_find(builder, call->tag, call->function);

	call->tag = G_LIKELY(id) ? id : tree_builder_add(builder, call);
}

ALWAYS_INLINE void tree_builder_leave(void *builder,
                                      G_GNUC_UNUSED const struct trace_thread *thread,
                                      struct call *call, struct call_end end)
{
	struct tree_node *node = call_tree_node(((struct tree_builder *)builder)->tree, call->tag);

	node->calls += call->origin == CALL_ENTERED;
	node->total_ns += end.stint_ns;
	node->self_ns += call->self_ns;
	if (G_UNLIKELY(end.waited))
		tree_builder_add_waits(builder, call->tag, end.waited);
}

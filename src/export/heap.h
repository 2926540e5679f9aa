/* heap.h: a trace's allocations, as the formats need them. */
#pragma once

#include "analysis/heap/summary.h"
#include "export/stacks.h"

/* `listener` may be NULL. */
struct heap_summary *export_heap_summary(struct export *job, heap_listener *listener, void *data,
                                         GError **error);

/* Turns the stacks of heap events into nodes, with a frame for each function or for each line. */
struct heap_tree {
	struct stacks *stacks;
	struct trace *trace;
	const struct cursor_options *selection;
	bool has_lines;
	uint32_t *nodes; /* by the trace's stack, once they are known */
	GHashTable *frames, *children;
	GArray *path;
};

struct heap_tree *heap_tree_new(const struct export *job, bool has_lines);
void heap_tree_free(struct heap_tree *tree);
DEFINE_AUTO(heap_tree)

/* Adds the frames and nodes that it lacks. Never the root. */
uint32_t heap_tree_node(struct heap_tree *tree, uint32_t stack);

struct stacks *stacks_of_heap(const struct export *job, const struct heap_summary *summary,
                              bool has_lines);

/* Those that --stack recorded, each weighed by how often. */
struct stacks *stacks_as_recorded(struct export *job, bool has_lines, GError **error);

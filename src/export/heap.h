/* heap.h: a trace's allocations, as the formats need them. Only their time can be selected. */
#pragma once

#include "analysis/heap/summary.h"
#include "export/stacks.h"

/* `listener` may be NULL. */
struct heap_summary *export_heap_summary(struct export *job, heap_listener *listener, void *data,
                                         GError **error);

/* For a format that holds nothing else: fails if calls or threads were selected. */
bool check_heap_selection(const struct export *job, GError **error);

/* Turns the stacks of heap events into nodes, with a frame for each function or for each line. */
struct heap_tree {
	struct stacks *stacks;
	struct trace *trace;
	bool has_lines;
	uint32_t *nodes; /* by the trace's stack, once they are known */
	GHashTable *frames, *children;
	GArray *path;
};

struct heap_tree *heap_tree_new(struct trace *trace, bool has_lines);
void heap_tree_free(struct heap_tree *tree);
DEFINE_AUTO(heap_tree)

/* Adds the frames and nodes that it lacks. Never the root. */
uint32_t heap_tree_node(struct heap_tree *tree, uint32_t stack);

struct stacks *stacks_of_heap(struct trace *trace, const struct heap_summary *summary,
                              bool has_lines);

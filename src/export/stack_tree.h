/* stack_tree.h: turns a trace's recorded stacks into nodes, with a frame a function or a line. */
#pragma once

#include "export/stacks.h"

struct stack_tree {
	struct stacks *stacks;
	struct trace *trace;
	const struct cursor_options *selection;
	bool has_lines;
	uint32_t *nodes; /* by the trace's stack, once they are known */
	GHashTable *frames, *children;
	GArray *path;
};

/* Takes `stacks`, to fill. Only the frames that `selection` shows get nodes. */
struct stack_tree *stack_tree_new(struct trace *trace, const struct cursor_options *selection,
                                  struct stacks *stacks, bool has_lines);
void stack_tree_free(struct stack_tree *tree);
DEFINE_AUTO(stack_tree)

/* Adds the frames and nodes that it lacks. Never the root. */
uint32_t stack_tree_node(struct stack_tree *tree, uint32_t stack);

/* The same, for one more frame that the stack calls. */
uint32_t stack_tree_leaf(struct stack_tree *tree, uint32_t stack, struct stack_frame leaf);

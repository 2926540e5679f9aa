/*
 * stacks.h: a tree of call stacks, each with its own weights: of calls or of allocations.
 * Flame graphs and profiles are written from it.
 */
#pragma once

#include "analysis/call_tree.h"
#include "export/export.h"
#include "trace/program.h"

enum {
	MAX_WEIGHTS = WEIGHT_STACKS - WEIGHT_ALLOCATIONS
};

struct stack_frame {
	const char *name, *symbol;
	const char *file; /* NULL if unknown */
	uint32_t line;
	uint32_t module; /* or NO_MODULE */
};

struct stack_frame function_frame(struct trace *trace, uint32_t id);

struct stack_node {
	uint32_t parent, frame;
	uint64_t weights[MAX_WEIGHTS]; /* without its children's; by measure, from `first` */
};

struct stacks {
	GArray *frames;
	/* A parent comes before its children; the first is the root, with no frame. */
	GArray *nodes;
	enum weight first, end;
	bool is_thinned; /* some are left out */
};

/* With only the root. */
struct stacks *stacks_new(enum weight first, enum weight end);

/* Those that have the job's measure. With `has_lines`, a heap's frames differ by their line too. */
struct stacks *stacks_collect(struct export *job, bool has_lines, GError **error);

/* The node `top` of `tree` and all below it. The time of hidden calls goes to their callers. */
struct stacks *stacks_of_tree(const struct export *job, const struct call_tree *tree, uint32_t top);

void stacks_free(struct stacks *stacks);
DEFINE_AUTO(stacks)

/* For formats that spell out every stack: fails if that would take too many frames. */
bool stacks_check_size(const struct stacks *stacks, GError **error);

static inline struct stack_node *stacks_node(const struct stacks *stacks, uint32_t id)
{
	return &g_array_index(stacks->nodes, struct stack_node, id);
}

static inline struct stack_frame *stacks_frame(const struct stacks *stacks, uint32_t id)
{
	return &g_array_index(stacks->frames, struct stack_frame, id);
}

/* heap.h: a trace's allocations, as the formats need them. */
#pragma once

#include "analysis/heap/summary.h"
#include "export/stack_tree.h"

/* `listener` may be NULL. */
struct heap_summary *export_heap_summary(struct export *job, heap_listener *listener, void *data,
                                         GError **error);

struct stack_tree *heap_tree_new(const struct export *job, bool has_lines);

struct stacks *stacks_of_heap(const struct export *job, const struct heap_summary *summary,
                              bool has_lines);

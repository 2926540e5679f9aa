/* page_tree.h: the heaviest part of a tree of stacks, as JSON for the page's flame graphs. */
#pragma once

#include "export/stacks.h"
#include "export/string_table.h"

enum {
	MAX_FLAME_NODES = 30000
};

/*
 * Replaces `json` with {"is_pruned", "nodes": [[parent, name, own weights, whole weights], ...]},
 * and returns its text. The root comes first, and a parent before its children.
 */
const char *spell_tree(GString *json, const struct stacks *stacks, size_t max_nodes,
                       struct string_table *names);

/* Begins a JSON array with them. */
void append_numbers(GString *json, const uint64_t *numbers, size_t count);

#include "present/profile_table.h"

#include "base/compare.h"
#include "present/waits.h"

struct sibling_order {
	const struct call_tree *tree;
	const struct report_layout *layout;
};

static const struct waited *waited_in(const struct call_tree *tree, const struct tree_node *node)
{
	return call_tree_waited(tree, node - call_tree_node(tree, 0));
}

static uint64_t rank_of(const struct call_tree *tree, const struct tree_node *node,
                        enum sort_key key)
{
	if (key == SORT_CALLS)
		return node->calls;
	if (key == SORT_NAME)
		return 0;
	if (key == SORT_BLOCKED || key == SORT_PREEMPTED)
		return waited_ns(waited_in(tree, node),
		                 key == SORT_BLOCKED ? STATE_BLOCKED : STATE_PREEMPTED);
	return key == SORT_SELF ? node->self_ns : node->total_ns;
}

static int compare_nodes(const void *left, const void *right, void *data)
{
	const struct sibling_order *order = data;
	const struct tree_node *a = call_tree_node(order->tree, *(const uint32_t *)left);
	const struct tree_node *b = call_tree_node(order->tree, *(const uint32_t *)right);
	uint64_t a_rank = rank_of(order->tree, a, order->layout->sort);
	uint64_t b_rank = rank_of(order->tree, b, order->layout->sort);

	return COMPARE(a->parent, b->parent) ?: COMPARE(b_rank, a_rank) ?: strcmp(trace_function_name(order->layout->trace, a->function),
	              trace_function_name(order->layout->trace, b->function));
}

/* 0, the root's id, stands for none. */
struct links {
	uint32_t first_child, next_sibling;
};

static struct links *link_nodes(const struct call_tree *tree, const struct report_layout *layout)
{
	g_autoptr(GArray) ids = g_array_new(false, false, sizeof(uint32_t));

	for (uint32_t id = 1; id < tree->nodes->len; id++)
		if (call_tree_node(tree, id)->total_ns >= layout->min_ns)
			g_array_append_val(ids, id);
	g_array_sort_with_data(ids, compare_nodes, &(struct sibling_order){ tree, layout });

	struct links *links = g_new0(struct links, tree->nodes->len);

	for (size_t i = ids->len; i-- > 0;) {
		uint32_t id = g_array_index(ids, uint32_t, i),
			 parent = call_tree_node(tree, id)->parent;

		links[id].next_sibling = links[parent].first_child;
		links[parent].first_child = id;
	}
	return links;
}

static void print_node(struct document *document, const struct call_tree *tree, uint32_t id,
                       uint32_t depth, const struct report_layout *layout)
{
	const struct tree_node *node = call_tree_node(tree, id);
	const char *name = trace_function_name(layout->trace, node->function);
	const struct cell cells[] = {
		TEXT_CELL(name),
		TEXT_CELL(trace_module_name(layout->trace, node->function)),
		NUMBER_CELL(depth),
		COUNT_CELL(node->calls),
		TIME_CELL(node->total_ns),
		share_cell(node->total_ns, layout->whole_ns),
		TIME_CELL(node->self_ns),
		WAIT_CELLS(call_tree_waited(tree, id), node->total_ns),
		{ .kind = CELL_TEXT, .indent = depth, .text = name },
	};

	document_row(document, cells);
}

size_t print_call_tree(struct document *document, const struct call_tree *tree,
                       const struct report_layout *layout)
{
	const struct heading headings[] = {
		{ "name", NULL },      { "module", NULL },           { "depth", NULL },
		{ "calls", "Calls" },  { "total_ns", "Total" },      { NULL, "Total %" },
		{ "self_ns", "Self" }, WAIT_HEADINGS(layout->trace), { NULL, "Function" },
	};
	g_autofree struct links *links = link_nodes(tree, layout);
	size_t rows = 0, max_rows = layout->max_rows ?: SIZE_MAX;

	document_table(document, "tree", headings, G_N_ELEMENTS(headings));
	for (uint32_t id = links[0].first_child, depth = 0; id;) {
		if (rows++ < max_rows)
			print_node(document, tree, id, depth, layout);
		if (links[id].first_child) {
			id = links[id].first_child;
			depth++;
			continue;
		}
		for (; id && !links[id].next_sibling; depth--)
			id = call_tree_node(tree, id)->parent;
		id = links[id].next_sibling;
	}
	return rows - MIN(rows, max_rows);
}

#include "trace/suspensions.h"

#include <glib.h>

#include "base/compare.h"

enum {
	MAX_SUSPENSIONS = 1 << 19,
	ROUNDING_NS = 2000,
	DRIFT_SHIFT = 8,
};

struct suspensions {
	GTree *tree; /* of struct entry, as keys */
	uint64_t added;
};

struct entry {
	struct suspension call;
	uint64_t serial; /* tells equal calls apart; from 1 */
};

static int compare_entries(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
	const struct entry *a = left, *b = right;

	return COMPARE(a->call.process, b->call.process) ?: COMPARE(a->call.site, b->call.site) ?:
	       COMPARE(a->call.entered_ns, b->call.entered_ns) ?: COMPARE(a->serial, b->serial);
}

struct suspensions *suspensions_new(void)
{
	struct suspensions *suspensions = g_new0(struct suspensions, 1);

	suspensions->tree = g_tree_new_full(compare_entries, NULL, g_free, NULL);
	return suspensions;
}

void suspensions_free(struct suspensions *suspensions)
{
	g_tree_unref(suspensions->tree);
	g_free(suspensions);
}

void suspensions_add(struct suspensions *suspensions, const struct suspension *suspension)
{
	struct entry entry = { *suspension, ++suspensions->added };

	if (g_tree_nnodes(suspensions->tree) < MAX_SUSPENSIONS)
		g_tree_insert(suspensions->tree, g_memdup2(&entry, sizeof(entry)), NULL);
}

static uint64_t distance(GTreeNode *node, const struct suspension *wanted)
{
	const struct suspension *call = node ? g_tree_node_key(node) : NULL;

	if (!call || call->process != wanted->process || call->site != wanted->site)
		return UINT64_MAX;
	return MAX(call->entered_ns, wanted->entered_ns) -
	       MIN(call->entered_ns, wanted->entered_ns);
}

bool suspensions_take(struct suspensions *suspensions, struct suspension *found,
                      uint64_t entered_ns, uint64_t age_ns)
{
	struct entry wanted = {
		.call = { .process = found->process, .site = found->site, .entered_ns = entered_ns }
	};
	GTreeNode *after = g_tree_lower_bound(suspensions->tree, &wanted);
	GTreeNode *before =
		after ? g_tree_node_previous(after) : g_tree_node_last(suspensions->tree);
	GTreeNode *nearest =
		distance(before, &wanted.call) < distance(after, &wanted.call) ? before : after;

	if (distance(nearest, &wanted.call) > ROUNDING_NS + (age_ns >> DRIFT_SHIFT))
		return false;

	struct entry *entry = g_tree_node_key(nearest);

	*found = entry->call;
	g_tree_remove(suspensions->tree, entry);
	return true;
}

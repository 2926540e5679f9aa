/*
 * overview.h: all that a page shows of a trace's calls, from one walk and in bounded memory:
 * the profile, the call tree, the longer calls in their places, and the slowest with their trees.
 */
#pragma once

#include "analysis/call_tree.h"
#include "analysis/event_tally.h"
#include "analysis/profile.h"

/* A call, or one stint of a call that was suspended, on the trace's clock. */
struct stint {
	uint64_t start_ns, end_ns;
	uint32_t thread, function, depth;
	enum run_state state; /* unless STATE_RUNNING, this is a wait in the call above */
};

struct slow_call {
	struct stint stint;
	uint64_t duration_ns;
	const struct call_tree *tree; /* `node` in it stands for this call alone; NULL if damaged */
	uint32_t node;
	struct call_values *values; /* its own; or NULL */
};

struct overview {
	struct profile *profile;
	struct call_tree *tree;
	struct event_tally *events;
	GArray *stints; /* all that took min_stint_ns or more, down to MAX_STINT_DEPTH */
	uint64_t min_stint_ns;
	GArray *slow_calls; /* the slowest first, and only a few of any one function */
	GPtrArray *slow_trees;
	uint64_t lost_events, traced_ns;
};

enum {
	MAX_STINT_DEPTH = 40
};

struct overview *overview_new(struct trace *trace, const struct cursor_options *selection,
                              GError **error);
void overview_free(struct overview *overview);
DEFINE_AUTO(overview)

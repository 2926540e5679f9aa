/* profile_table.h: the tables of `report`. */
#pragma once

#include "analysis/call_tree.h"
#include "analysis/profile.h"
#include "present/table.h"

/* In the order of SORT_KEYS. A tree can be sorted by those up to SORT_PREEMPTED. */
enum sort_key {
	SORT_SELF,
	SORT_TOTAL,
	SORT_CALLS,
	SORT_NAME,
	SORT_BLOCKED,
	SORT_PREEMPTED,
	SORT_MIN,
	SORT_MEAN,
	SORT_P50,
	SORT_P90,
	SORT_P99,
	SORT_MAX,
};

#define SORT_KEYS "self|total|calls|name|blocked|preempted|min|mean|p50|p90|p99|max"

struct report_layout {
	struct trace *trace;
	enum sort_key sort;
	uint64_t max_rows; /* 0 for all */
	uint64_t min_ns;   /* rows with a smaller total are left out */
	uint64_t whole_ns; /* what shares are of */
	bool is_brief;     /* fewer columns for people */
};

/* These return the number of rows that they left out for `max_rows`. */
size_t print_functions(struct document *document, const struct profile *profile,
                       const struct report_layout *layout);
size_t print_callers(struct document *document, const struct profile *profile,
                     const struct report_layout *layout);
size_t print_call_tree(struct document *document, const struct call_tree *tree,
                       const struct report_layout *layout);

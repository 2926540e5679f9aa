/* ranking.h: the table of `top`: functions in the order of one column. */
#pragma once

#include "aggregate/board.h"
#include "present/output.h"

#define RANK_CHOICES "rate|calls|total|self|p99|name"

enum rank_by {
	RANK_BY_RATE,
	RANK_BY_CALLS,
	RANK_BY_TOTAL,
	RANK_BY_SELF,
	RANK_BY_P99,
	RANK_BY_NAME,
	RANK_COLUMNS
};

struct ranked {
	const struct reading *reading;
	uint64_t figures[RANK_BY_NAME];
};

/*
 * The functions that `shown` has calls of, as struct ranked, which point into it. The rate is that
 * of the calls from `earlier`, which may be NULL, to `later`.
 */
GArray *rank_functions(const struct snapshot *shown, const struct snapshot *later,
                       const struct snapshot *earlier, enum rank_by order);

/* A line of headings, and then a line for each of `count` rows from `first` on. */
void print_ranking(struct output *out, const GArray *ranking, size_t first, size_t count,
                   enum rank_by order);

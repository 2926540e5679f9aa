/* change_table.h: the tables of `diff`, and its verdict. */
#pragma once

#include "analysis/comparison.h"
#include "present/table.h"

struct figure_spec {
	const char *key, *title; /* NULL after the last */
	enum cell_kind kind;
};

struct change_layout {
	const char *key, *noun;
	const struct figure_spec *figures;
	unsigned ranked;   /* the figure whose change orders the rows, and is judged */
	unsigned beside;   /* another that people are shown */
	uint64_t max_rows; /* 0 for all */

	/* A regression is growth by more than both. */
	uint64_t threshold; /* in millionths; UINT64_MAX for none */
	uint64_t noise;
};

bool is_regression(uint64_t old, uint64_t new, const struct change_layout *layout);

/* Sorts `changes`, the largest first. Returns the number of regressions, printed or not. */
size_t print_changes(struct document *document, GPtrArray *changes,
                     const struct change_layout *layout);

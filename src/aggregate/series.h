/* series.h: puts the histograms that a spec asks for on the board. */
#pragma once

#include "aggregate/board.h"
#include "aggregate/spec.h"

/* What `top` measures: every selected function, with self times and no gaps. */
extern const struct spec every_function;

/* A histogram and that of its gaps, by id. */
struct series_pair {
	uint32_t histogram, gaps;
};

/*
 * `function` is for a spec that is per function, and `cells` for one that the kernel fills; else
 * they are NULL. The histogram is 0 if there are too many.
 */
struct series_pair add_series(struct board *board, const struct spec *spec,
                              const struct function *function, struct cells *cells);

/* figures.h: the cells that every view of a histogram shares. */
#pragma once

#include "aggregate/board.h"
#include "present/table.h"

static inline struct cell value_cell(const struct reading *reading, uint64_t value)
{
	return reading->series->is_time ? TIME_CELL(value) : COUNT_CELL(value);
}

static inline struct cell mean_cell(const struct reading *reading)
{
	return reading->total.count ? value_cell(reading, reading_mean(reading)) : NULL_CELL;
}

/* 1000 gives the maximum. */
static inline struct cell quantile_cell(const struct reading *reading, unsigned thousandths)
{
	return reading->total.count
	               ? value_cell(reading, histogram_quantile(&reading->histogram, thousandths))
	               : NULL_CELL;
}

static inline struct cell unended_cell(const struct reading *reading)
{
	return reading->series->has_starts ? COUNT_CELL(reading->unended) : NULL_CELL;
}

/* clang-format off */
#define FIGURE_HEADINGS                                                                            \
	{ "count", "Count" }, { "mean_ns", "Mean" }, { "p50_ns", "p50" }, { "p90_ns", "p90" },     \
	{ "p99_ns", "p99" }, { "p999_ns", "p99.9" }, { "max_ns", "Max" }

#define FIGURE_CELLS(reading)                                                                      \
	COUNT_CELL((reading)->total.count), mean_cell(reading), quantile_cell(reading, 500),       \
	quantile_cell(reading, 900), quantile_cell(reading, 990), quantile_cell(reading, 999),     \
	quantile_cell(reading, 1000)
/* clang-format on */

/* report.h: the facts and tables of `heap`. */
#pragma once

#include "analysis/heap/sites.h"
#include "present/table.h"

#define HEAP_TABLE_NAMES "site|stack|size|block|lifetime|time|kind|error|cache|gfp"

enum heap_table {
	HEAP_BY_SITE,
	HEAP_BY_STACK,
	HEAP_BY_SIZE,
	HEAP_BY_BLOCK,
	HEAP_BY_LIFETIME,
	HEAP_BY_TIME,
	HEAP_BY_KIND,
	HEAP_BY_ERROR,
	HEAP_BY_CACHE, /* this and the next are the kernel's */
	HEAP_BY_GFP,
	HEAP_OVERVIEW, /* for people the main tables, in JSON all, and in CSV the sites */
};

struct heap_report {
	struct trace *trace;
	const struct heap_summary *summary;
	struct document *document;
	struct output *out;

	enum heap_table table;
	enum heap_measure sort;
	uint64_t max_rows; /* for people */
	bool is_brief;     /* the overview has no stacks */
	bool shows_live, shows_growth;
};

void print_heap_report(const struct heap_report *report);

/* The rest is for the files behind that. */
void print_heap_sites(const struct heap_report *report);
/* For people, only those that have some of the measure; and under `title`, unless that is NULL. */
void print_heap_stacks(const struct heap_report *report, enum heap_measure measure,
                       const char *title);
void print_wasteful_blocks(const struct heap_report *report);
void print_heap_kinds(const struct heap_report *report);
void print_heap_sizes(const struct heap_report *report);
void print_heap_caches(const struct heap_report *report);
void print_heap_gfps(const struct heap_report *report);
void print_heap_errors(const struct heap_report *report);
void heap_mention_more(const struct heap_report *report, uint64_t count, const char *noun);

static inline bool is_for_people(const struct heap_report *report)
{
	return document_format(report->document) == FORMAT_TABLE;
}

static inline uint64_t heap_row_limit(const struct heap_report *report, uint64_t rows)
{
	return is_for_people(report) ? MIN(rows, report->max_rows) : rows;
}

/* People count from the start of the trace. */
static inline struct cell heap_time_cell(const struct heap_report *report, uint64_t ns)
{
	return TIME_CELL(ns - (is_for_people(report) ? report->trace->start_ns : 0));
}

/* The share of what was allocated that nobody asked for. */
static inline struct cell waste_cell(uint64_t requested, uint64_t allocated)
{
	return share_cell(allocated - MIN(requested, allocated), allocated);
}

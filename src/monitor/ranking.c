#include "monitor/ranking.h"

#include "base/compare.h"
#include "monitor/figures.h"

static int compare_ranked(const void *left, const void *right, void *data)
{
	const struct ranked *a = left, *b = right;
	enum rank_by order = GPOINTER_TO_INT(data);
	int by_figure = order == RANK_BY_NAME ? 0 : COMPARE(b->figures[order], a->figures[order]);

	return by_figure ?: strcmp(a->reading->series->name, b->reading->series->name);
}

static uint64_t rate_of(const struct series *series, const struct snapshot *later,
                        const struct snapshot *earlier)
{
	const struct reading *now = snapshot_find(later, series);
	const struct reading *before = snapshot_find_before(earlier, now);
	uint64_t calls = now->starts - (before ? before->starts : 0);
	uint64_t ns = now->counted_ns - (before ? before->counted_ns : 0);

	/* The earlier snapshot has none of a function that had yet to be called. */
	if (earlier && !before)
		ns = MIN(ns, later->time_ns - earlier->time_ns);
	return MIN(1e9 * calls / MAX(ns, 1) + 0.5, 0x1p63);
}

GArray *rank_functions(const struct snapshot *shown, const struct snapshot *later,
                       const struct snapshot *earlier, enum rank_by order)
{
	GArray *ranking = g_array_new(false, false, sizeof(struct ranked));

	for (guint i = 0; i < shown->readings->len; i++) {
		const struct reading *reading = shown->readings->pdata[i];

		if (!reading->series->module || (!reading->starts && !reading->total.count))
			continue;

		struct ranked row = {
			reading,
			{
				[RANK_BY_RATE] = rate_of(reading->series, later, earlier),
				[RANK_BY_CALLS] = reading->starts,
				/* An outermost call may not have returned yet. */
				[RANK_BY_TOTAL] = MAX(reading->outermost_ns, reading->self_ns),
				[RANK_BY_SELF] = reading->self_ns,
				[RANK_BY_P99] = quantile_cell(reading, 990).number,
			}
		};
		g_array_append_val(ranking, row);
	}
	g_array_sort_with_data(ranking, compare_ranked, GINT_TO_POINTER(order));
	return ranking;
}

static struct cell time_cell(const struct ranked *row, enum rank_by column)
{
	return row->reading->total.count ? TIME_CELL(row->figures[column]) : NULL_CELL;
}

void print_ranking(struct output *out, const GArray *ranking, size_t first, size_t count,
                   enum rank_by order)
{
	struct heading headings[] = {
		{ NULL, "Calls/s" }, { NULL, "Calls" }, { NULL, "Total" },
		{ NULL, "Self" },    { NULL, "p99" },   { NULL, "Function" },
	};
	g_autofree char *marked = g_strconcat("*", headings[order].title, NULL);
	AUTO(document) document = document_new(out, FORMAT_TABLE);

	headings[order].title = marked;
	document_table(document, "functions", headings, G_N_ELEMENTS(headings));
	for (size_t i = first; i < ranking->len && i - first < count; i++) {
		const struct ranked *row = &g_array_index(ranking, struct ranked, i);

		document_row(document, (const struct cell[]){
					       COUNT_CELL(row->figures[RANK_BY_RATE]),
					       COUNT_CELL(row->figures[RANK_BY_CALLS]),
					       time_cell(row, RANK_BY_TOTAL),
					       time_cell(row, RANK_BY_SELF),
					       time_cell(row, RANK_BY_P99),
					       TEXT_CELL(row->reading->series->name),
				       });
	}
}

#include "present/profile_table.h"

#include "base/compare.h"
#include "base/units.h"
#include "present/waits.h"

struct ranked_row {
	uint64_t rank;
	const char *name;
	const struct profile_row *row;
};

/* The figure that a column shows, and that it is sorted by. */
static struct cell figure(const struct profile_row *row, enum sort_key key)
{
	static const unsigned thousandths[] = {
		[SORT_MIN] = 0,   [SORT_P50] = 500,  [SORT_P90] = 900,
		[SORT_P99] = 990, [SORT_MAX] = 1000,
	};

	if (key == SORT_SELF || key == SORT_TOTAL)
		return TIME_CELL(key == SORT_SELF ? row->self_ns : row->total_ns);
	if (key == SORT_CALLS)
		return COUNT_CELL(row->calls);
	if (key == SORT_BLOCKED || key == SORT_PREEMPTED)
		return wait_cell(&row->waited,
		                 key == SORT_BLOCKED ? STATE_BLOCKED : STATE_PREEMPTED,
		                 row->total_ns);

	struct slot_total timed = histogram_total(row->durations);

	if (key == SORT_NAME || timed.count == 0)
		return NULL_CELL;
	return TIME_CELL(key == SORT_MEAN ? timed.sum / timed.count
	                                  : histogram_quantile(row->durations, thousandths[key]));
}

static int compare_rows(const void *left, const void *right)
{
	const struct ranked_row *a = left, *b = right;

	return COMPARE(b->rank, a->rank) ?: strcmp(a->name, b->name);
}

/* The rows to print, in order. Says in `left_out` how many more there are. */
static GArray *rank_rows(const struct profile *profile, const struct report_layout *layout,
                         size_t *left_out)
{
	GArray *ranked = g_array_new(false, false, sizeof(struct ranked_row));

	for (size_t i = 0; i < profile->rows->len; i++) {
		const struct profile_row *row = profile->rows->pdata[i];
		uint32_t named = row->caller != NO_FUNCTION ? row->caller : row->function;
		struct ranked_row entry = { figure(row, layout->sort).number,
			                    trace_function_name(layout->trace, named), row };

		if (row->total_ns >= layout->min_ns)
			g_array_append_val(ranked, entry);
	}
	g_array_sort(ranked, compare_rows);
	*left_out = layout->max_rows ? ranked->len - MIN(ranked->len, layout->max_rows) : 0;
	return g_array_set_size(ranked, ranked->len - *left_out);
}

/* For people: "name  (module, file.c:12, also inlined at 3 places)". */
static char *describe(struct trace *trace, uint32_t id)
{
	const struct trace_function *function = trace_function(trace, id);
	GString *text = g_string_new(trace_function_name(trace, id));

	if (function->file) {
		g_autofree char *file = g_path_get_basename(function->file);

		g_string_append_printf(text, "  (%s:%u", file, function->line);
	} else {
		g_string_append_printf(text, "  (%s", trace_module_name(trace, id));
	}
	if (function->inlined)
		g_string_append_printf(text, ", also inlined at %s",
		                       format_counted(function->inlined, "place").text);
	return g_string_free(g_string_append_c(text, ')'), false);
}

static void print_function(struct document *document, const struct profile_row *row,
                           const struct report_layout *layout)
{
	struct trace *trace = layout->trace;
	const struct trace_function *function = trace_function(trace, row->function);
	g_autofree char *description = describe(trace, row->function);
	const struct cell cells[] = {
		TEXT_CELL(trace_function_name(trace, row->function)),
		TEXT_CELL(trace_module_name(trace, row->function)),
		figure(row, SORT_CALLS),
		COUNT_CELL(histogram_total(row->durations).count),
		figure(row, SORT_TOTAL),
		figure(row, SORT_SELF),
		share_cell(row->self_ns, layout->whole_ns),
		WAIT_CELLS(&row->waited, row->total_ns),
		figure(row, SORT_MIN),
		figure(row, SORT_MEAN),
		figure(row, SORT_P50),
		figure(row, SORT_P90),
		figure(row, SORT_P99),
		figure(row, SORT_MAX),
		TEXT_CELL(function->symbol),
		TEXT_CELL(function->file),
		function->file ? NUMBER_CELL(function->line) : NULL_CELL,
		function->file ? COUNT_CELL(function->inlined) : NULL_CELL,
		TEXT_CELL(description),
	};

	document_row(document, cells);
}

size_t print_functions(struct document *document, const struct profile *profile,
                       const struct report_layout *layout)
{
	bool is_brief = layout->is_brief;
	const struct heading headings[] = {
		{ "name", NULL },
		{ "module", NULL },
		{ "calls", "Calls" },
		{ "timed_calls", NULL },
		{ "total_ns", "Total" },
		{ "self_ns", "Self" },
		{ NULL, "Self %" },
		WAIT_HEADINGS(layout->trace),
		{ "min_ns", is_brief ? NULL : "Min" },
		{ "mean_ns", layout->sort == SORT_MEAN ? "Mean" : NULL },
		{ "p50_ns", is_brief ? NULL : "p50" },
		{ "p90_ns", layout->sort == SORT_P90 ? "p90" : NULL },
		{ "p99_ns", is_brief ? NULL : "p99" },
		{ "max_ns", "Max" },
		{ "symbol", NULL },
		{ "file", NULL },
		{ "line", NULL },
		{ "inlined", NULL },
		{ NULL, "Function" },
	};
	size_t left_out;
	g_autoptr(GArray) ranked = rank_rows(profile, layout, &left_out);

	document_table(document, "functions", headings, G_N_ELEMENTS(headings));
	for (size_t i = 0; i < ranked->len; i++)
		print_function(document, g_array_index(ranked, struct ranked_row, i).row, layout);
	return left_out;
}

static void print_caller(struct document *document, const struct profile_row *row,
                         struct trace *trace)
{
	bool is_known = row->caller != NO_FUNCTION;
	g_autofree char *description = is_known ? describe(trace, row->caller) : NULL;
	const struct cell cells[] = {
		TEXT_CELL(is_known ? trace_function_name(trace, row->caller) : NULL),
		TEXT_CELL(is_known ? trace_module_name(trace, row->caller) : NULL),
		figure(row, SORT_CALLS),
		COUNT_CELL(histogram_total(row->durations).count),
		figure(row, SORT_TOTAL),
		figure(row, SORT_SELF),
		WAIT_CELLS(&row->waited, row->total_ns),
		figure(row, SORT_MIN),
		figure(row, SORT_MEAN),
		figure(row, SORT_P50),
		figure(row, SORT_P90),
		figure(row, SORT_P99),
		figure(row, SORT_MAX),
		TEXT_CELL(trace_function_name(trace, row->function)),
		TEXT_CELL(trace_module_name(trace, row->function)),
		TEXT_CELL(description ?: "(unknown)"),
	};

	document_row(document, cells);
}

size_t print_callers(struct document *document, const struct profile *profile,
                     const struct report_layout *layout)
{
	const struct heading headings[] = {
		{ "name", NULL },
		{ "module", NULL },
		{ "calls", "Calls" },
		{ "timed_calls", NULL },
		{ "total_ns", "Total" },
		{ "self_ns", "Self" },
		WAIT_HEADINGS(layout->trace),
		{ "min_ns", NULL },
		{ "mean_ns", "Mean" },
		{ "p50_ns", NULL },
		{ "p90_ns", NULL },
		{ "p99_ns", NULL },
		{ "max_ns", "Max" },
		{ "callee", "Function" },
		{ "callee_module", NULL },
		{ NULL, "Called from" },
	};
	size_t left_out;
	g_autoptr(GArray) ranked = rank_rows(profile, layout, &left_out);

	document_table(document, "callers", headings, G_N_ELEMENTS(headings));
	for (size_t i = 0; i < ranked->len; i++)
		print_caller(document, g_array_index(ranked, struct ranked_row, i).row,
		             layout->trace);
	return left_out;
}

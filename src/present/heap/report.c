#include "present/heap/report.h"

#include <string.h>

#include "base/units.h"

enum {
	BAR_WIDTH = 40,
	PERIODS_PER_LINE = 5,
	OVERVIEW_STACKS = 3,
};

static void print_left(const struct heap_report *report, enum heap_fate fate, const char *key,
                       const char *title)
{
	struct amount left = report->summary->total.left[fate];
	g_autofree char *blocks_key = g_strconcat(key, "_blocks", NULL);
	g_autofree char *bytes_key = g_strconcat(key, "_bytes", NULL);
	g_autofree char *text = g_strdup_printf("%s in %s", format_size(left.bytes).text,
	                                        format_counted(left.blocks, "block").text);

	document_fact(report->document, blocks_key, NULL, COUNT_CELL(left.blocks));
	document_fact(report->document, bytes_key, NULL, SIZE_CELL(left.bytes));
	if (left.blocks || fate == LEFT_LEAKED)
		document_fact(report->document, NULL, title, TEXT_CELL(text));
}

/* People are spared a zero. */
static void print_if_any(struct document *document, const char *key, const char *title,
                         uint64_t count)
{
	document_fact(document, key, count ? title : NULL, COUNT_CELL(count));
}

static void print_totals(const struct heap_report *report)
{
	const struct heap_summary *summary = report->summary;
	const struct heap_flow *flow = &summary->total.flow;
	struct document *document = report->document;

	document_fact(document, "complete", NULL, FLAG_CELL(trace_is_complete(report->trace)));
	document_fact(document, "lost_events", NULL, COUNT_CELL(summary->lost_events));
	document_fact(document, "allocations", "Allocations", COUNT_CELL(flow->allocations));
	document_fact(document, "frees", "Frees", COUNT_CELL(flow->frees));
	document_fact(document, "temporary", "Temporary", COUNT_CELL(flow->temporary));
	document_fact(document, "requested_bytes", "Requested", SIZE_CELL(flow->requested_bytes));
	document_fact(document, "allocated_bytes", "Allocated", SIZE_CELL(flow->allocated_bytes));
	document_fact(document, "fragmentation", "Waste",
	              waste_cell(flow->requested_bytes, flow->allocated_bytes));
	document_fact(document, "peak_bytes", "Peak", SIZE_CELL(summary->total.peak_bytes));
	document_fact(document, "peak_time_ns", "Peak at",
	              heap_time_cell(report, summary->peak_ns));
	document_fact(document, "live_bytes_before", report->shows_growth ? "Live before" : NULL,
	              SIZE_CELL(summary->total.at_since.bytes));
	print_left(report, LEFT_LIVE, "live", "Live");
	print_left(report, LEFT_LEAKED, "leaked", "Leaked");
	print_left(report, LEFT_KEPT, "kept", "Kept by libraries");
	print_left(report, LEFT_SUPPRESSED, "suppressed", "Suppressed");
	print_left(report, LEFT_AT_EXEC, "at_exec", "Live at exec");
	print_if_any(document, "cross_thread_frees", "Frees on another thread",
	             flow->cross_thread_frees);
	print_if_any(document, "cross_cpu_frees", "Frees on another CPU", flow->cross_cpu_frees);
	print_if_any(document, "cross_node_frees", "Frees on another node", flow->cross_node_frees);
	print_if_any(document, "inherited_frees",
	             report->trace->heap.has_kernel ? "Frees of older blocks"
	                                            : "Frees of inherited blocks",
	             summary->inherited_frees);
	document_fact(document, "all_frees_checked", NULL, FLAG_CELL(!summary->misses_errors));
	document_fact(document, NULL,
	              summary->misses_errors ? "Errors (not all checked)" : "Errors",
	              COUNT_CELL(heap_error_count(summary)));
}

static void print_lifetimes(const struct heap_report *report)
{
	static const struct heading headings[] = { { "up_to_ns", "Lived up to" },
		                                   { "blocks", "Blocks" },
		                                   { NULL, "Share" } };

	document_table(report->document, "lifetimes", headings, G_N_ELEMENTS(headings));
	for (unsigned power = 0; power < HEAP_POWERS - 1; power++) {
		uint64_t blocks = report->summary->lifetimes[power];
		const struct cell cells[] = {
			TIME_CELL(UINT64_C(1) << power),
			COUNT_CELL(blocks),
			share_cell(blocks, report->summary->total.flow.frees),
		};

		if (blocks)
			document_row(report->document, cells);
	}
}

static void print_timeline(const struct heap_report *report)
{
	static const struct heading headings[] = {
		{ "time_ns", "From" },
		{ "allocations", "Allocations" },
		{ "most_bytes", "Most live" },
		{ NULL, "" },
	};
	const struct heap_period *periods = report->summary->periods;
	unsigned step = is_for_people(report) ? PERIODS_PER_LINE : 1;
	double peak = MAX(report->summary->total.peak_bytes, 1);

	document_table(report->document, "timeline", headings, G_N_ELEMENTS(headings));
	for (unsigned first = 0; first < HEAP_PERIODS; first += step) {
		struct heap_period line = periods[first];

		for (unsigned i = first + 1; i < first + step; i++) {
			line.allocations += periods[i].allocations;
			line.most_bytes = MAX(line.most_bytes, periods[i].most_bytes);
		}

		g_autofree char *bar = g_strnfill(MIN(line.most_bytes / peak, 1) * BAR_WIDTH, '#');

		document_row(report->document,
		             (struct cell[]){ heap_time_cell(report, line.start_ns),
		                              COUNT_CELL(line.allocations),
		                              SIZE_CELL(line.most_bytes), TEXT_CELL(bar) });
	}
}

static void print_stacks(const struct heap_report *report)
{
	print_heap_stacks(report, report->sort, NULL);
}

static void print_overview(const struct heap_report *report)
{
	struct heap_report few = *report;

	few.max_rows = MIN(report->max_rows, OVERVIEW_STACKS);
	print_heap_kinds(report);
	print_heap_sites(report);
	if (!report->is_brief) {
		print_heap_stacks(&few, MEASURE_PEAK, "Most at the peak");
		print_heap_stacks(&few, MEASURE_LEAKED, "Leaks");
	}
	print_heap_errors(&few);
}

void print_heap_report(const struct heap_report *report)
{
	static void (*const printers[HEAP_OVERVIEW])(const struct heap_report *) = {
		print_heap_sites,  print_stacks,    print_heap_sizes, print_wasteful_blocks,
		print_lifetimes,   print_timeline,  print_heap_kinds, print_heap_errors,
		print_heap_caches, print_heap_gfps,
	};
	enum output_format format = document_format(report->document);
	int json_tables = report->trace->heap.has_kernel ? HEAP_OVERVIEW : HEAP_BY_CACHE;

	print_totals(report);
	if (report->table != HEAP_OVERVIEW)
		printers[report->table](report);
	else if (format == FORMAT_TABLE)
		print_overview(report);
	else
		for (int table = 0; table < (format == FORMAT_JSON ? json_tables : 1); table++)
			printers[table](report);
}

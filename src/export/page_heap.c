#include "export/page_heap.h"

#include "export/heap.h"
#include "export/page_tree.h"
#include "present/heap/frames.h"
#include "present/heap/report.h"

enum {
	MAX_SITES = 2000, /* for each of the figures that they are ranked by */
	MAX_LEAKS = 100,
	MAX_ERRORS = 100,
};

static void print_totals(const struct heap_report *report)
{
	static const struct heading headings[] = {
		{ "allocations", NULL },     { "temporary", NULL },    { "requested_bytes", NULL },
		{ "allocated_bytes", NULL }, { "peak_bytes", NULL },   { "peak_ns", NULL },
		{ "leaked_blocks", NULL },   { "leaked_bytes", NULL }, { "live_bytes", NULL },
	};
	const struct heap_tally *total = &report->summary->total;
	const struct cell cells[] = {
		COUNT_CELL(total->flow.allocations),
		COUNT_CELL(total->flow.temporary),
		SIZE_CELL(total->flow.requested_bytes),
		SIZE_CELL(total->flow.allocated_bytes),
		SIZE_CELL(total->peak_bytes),
		TIME_CELL(report->summary->peak_ns - report->trace->start_ns),
		COUNT_CELL(total->left[LEFT_LEAKED].blocks),
		SIZE_CELL(total->left[LEFT_LEAKED].bytes),
		SIZE_CELL(total->left[LEFT_LIVE].bytes),
	};

	document_table(report->document, "heap", headings, G_N_ELEMENTS(headings));
	document_row(report->document, cells);
}

static void print_periods(const struct heap_report *report)
{
	static const struct heading headings[] = { { "start_ns", NULL },
		                                   { "most_bytes", NULL },
		                                   { "allocations", NULL } };
	const struct heap_period *periods = report->summary->periods;

	document_table(report->document, "periods", headings, G_N_ELEMENTS(headings));
	for (const struct heap_period *period = periods; period < periods + HEAP_PERIODS; period++)
		document_row(report->document,
		             (struct cell[]){ TIME_CELL(period->start_ns - report->trace->start_ns),
		                              SIZE_CELL(period->most_bytes),
		                              COUNT_CELL(period->allocations) });
}

static void print_sizes(const struct heap_report *report)
{
	static const struct heading headings[] = { { "power", NULL },
		                                   { "allocations", NULL },
		                                   { "requested_bytes", NULL },
		                                   { "allocated_bytes", NULL } };

	document_table(report->document, "sizes", headings, G_N_ELEMENTS(headings));
	for (unsigned power = 0; power < HEAP_POWERS; power++) {
		const struct size_class *class = &report->summary->sizes[power];

		if (class->allocations)
			document_row(report->document,
			             (struct cell[]){ NUMBER_CELL(power),
			                              COUNT_CELL(class->allocations),
			                              SIZE_CELL(class->requested_bytes),
			                              SIZE_CELL(class->allocated_bytes) });
	}
}

static void print_site(const struct heap_report *report, const struct heap_site *site,
                       GString *place)
{
	append_frame_place(g_string_truncate(place, 0), report->trace, site->owner);

	const struct cell cells[] = {
		TEXT_CELL(site->owner->name),
		TEXT_CELL(place->str),
		COUNT_CELL(site->tally.flow.allocations),
		COUNT_CELL(site->tally.flow.temporary),
		SIZE_CELL(site->tally.flow.requested_bytes),
		SIZE_CELL(site->tally.flow.allocated_bytes),
		SIZE_CELL(site->tally.peak_bytes),
		SIZE_CELL(site->tally.left[LEFT_LEAKED].bytes),
	};

	document_row(report->document, cells);
}

static void print_sites(const struct heap_report *report, GString *scratch)
{
	static const struct heading headings[] = {
		{ "name", NULL },       { "place", NULL },           { "allocations", NULL },
		{ "temporary", NULL },  { "requested_bytes", NULL }, { "allocated_bytes", NULL },
		{ "peak_bytes", NULL }, { "leaked_bytes", NULL },
	};
	static const enum heap_measure rankings[] = { MEASURE_ALLOCATIONS, MEASURE_BYTES,
		                                      MEASURE_PEAK, MEASURE_LEAKED };
	g_autoptr(GArray) sites = heap_sites(report->trace, report->summary, SITES_BY_OWNER);

	document_fact(report->document, "site_count", NULL, COUNT_CELL(sites->len));
	document_table(report->document, "sites", headings, G_N_ELEMENTS(headings));
	for (size_t ranking = 0; ranking < G_N_ELEMENTS(rankings) && sites->len > 0; ranking++) {
		size_t count = MIN(sites->len, MAX_SITES);

		heap_sort_sites(sites, rankings[ranking]);
		for (size_t i = 0; i < count; i++)
			print_site(report, &g_array_index(sites, struct heap_site, i), scratch);
		g_array_remove_range(sites, 0, count);
	}
}

static void print_leaks(const struct heap_report *report, GString *frames)
{
	static const struct heading headings[] = { { "name", NULL },
		                                   { "blocks", NULL },
		                                   { "bytes", NULL },
		                                   { "frames", NULL },
		                                   { "places", NULL } };
	g_autoptr(GPtrArray) rows = heap_sorted_stacks(report->summary, MEASURE_LEAKED);
	g_autoptr(GString) places = g_string_new(NULL);

	document_table(report->document, "leaks", headings, G_N_ELEMENTS(headings));
	for (size_t i = 0; i < MIN(rows->len, MAX_LEAKS); i++) {
		const struct heap_stack *row = rows->pdata[i];
		struct amount leaked = row->tally.left[LEFT_LEAKED];

		if (leaked.blocks)
			document_row(
				report->document,
				(struct cell[]){
					TEXT_CELL(heap_site_of(report->trace, row->stack)
			                                  .owner->name),
					COUNT_CELL(leaked.blocks), SIZE_CELL(leaked.bytes),
					frames_cell(frames, report->trace, row->stack, false),
					frames_cell(places, report->trace, row->stack, true) });
	}
}

bool print_page_heap(struct export *job, struct document *document, struct string_table *names,
                     GError **error)
{
	AUTO(heap_summary) summary = export_heap_summary(job, NULL, NULL, error);

	if (!summary)
		return false;

	const struct heap_report report = { .trace = job->trace,
		                            .summary = summary,
		                            .document = document };
	AUTO(stacks) stacks = stacks_of_heap(job, summary, false);
	g_autoptr(GString) scratch = g_string_new(NULL);

	print_totals(&report);
	print_periods(&report);
	print_sizes(&report);
	print_sites(&report, scratch);
	print_leaks(&report, scratch);
	g_ptr_array_set_size(summary->errors, MIN(summary->errors->len, MAX_ERRORS));
	print_heap_errors(&report);
	document_fact(document, "heap_flame", NULL,
	              JSON_CELL(spell_tree(scratch, stacks, MAX_FLAME_NODES, names)));
	return true;
}

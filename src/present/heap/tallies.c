/* tallies.c: the tables whose rows are sites, stacks or single blocks. */
#include <string.h>

#include "base/compare.h"
#include "base/units.h"
#include "present/cell.h"
#include "present/heap/frames.h"
#include "present/heap/report.h"

enum {
	LIVE_COLUMN = 6,
	GROWTH_COLUMN = 7,
	TALLY_COLUMNS = 21,
	MAX_COLUMNS = TALLY_COLUMNS + 6,
};

static const struct heading tally_headings[TALLY_COLUMNS] = {
	{ "allocations", "Allocations" },
	{ "requested_bytes", "Requested" },
	{ "fragmentation", "Waste" },
	{ "temporary", "Temporary" },
	{ "peak_bytes", "At peak" },
	{ "leaked_bytes", "Leaked" },
	[LIVE_COLUMN] = { "live_bytes", NULL },
	[GROWTH_COLUMN] = { "growth_bytes", NULL },
	{ "allocated_bytes", NULL },
	{ "frees", NULL },
	{ "leaked_blocks", NULL },
	{ "live_blocks", NULL },
	{ "kept_blocks", NULL },
	{ "kept_bytes", NULL },
	{ "suppressed_bytes", NULL },
	{ "at_exec_bytes", NULL },
	{ "cross_thread_frees", NULL },
	{ "cross_cpu_frees", NULL },
	{ "cross_node_frees", NULL },
	{ "mean_lifetime_ns", "Lifetime" },
	{ "live_bytes_before", NULL },
};

/* The columns of a tally, and then those in `more`. */
static void start_table(const struct heap_report *report, const char *key,
                        const struct heading *more, size_t count)
{
	struct heading headings[MAX_COLUMNS];

	memcpy(mempcpy(headings, tally_headings, sizeof(tally_headings)), more,
	       count * sizeof(*more));
	headings[LIVE_COLUMN].title = report->shows_live ? "Live" : NULL;
	headings[GROWTH_COLUMN].title = report->shows_growth ? "Growth" : NULL;
	document_table(report->document, key, headings, TALLY_COLUMNS + count);
}

static struct cell growth_cell(const struct heap_tally *tally)
{
	return signed_cell(CELL_SIZE, heap_measure(tally, MEASURE_GROWTH));
}

static void print_row(const struct heap_report *report, const struct heap_tally *tally,
                      const struct cell *more, size_t count)
{
	const struct heap_flow *flow = &tally->flow;
	struct cell cells[MAX_COLUMNS] = {
		COUNT_CELL(flow->allocations),
		SIZE_CELL(flow->requested_bytes),
		waste_cell(flow->requested_bytes, flow->allocated_bytes),
		COUNT_CELL(flow->temporary),
		SIZE_CELL(tally->peak_bytes),
		SIZE_CELL(tally->left[LEFT_LEAKED].bytes),
		SIZE_CELL(tally->left[LEFT_LIVE].bytes),
		growth_cell(tally),
		SIZE_CELL(flow->allocated_bytes),
		COUNT_CELL(flow->frees),
		COUNT_CELL(tally->left[LEFT_LEAKED].blocks),
		COUNT_CELL(tally->left[LEFT_LIVE].blocks),
		COUNT_CELL(tally->left[LEFT_KEPT].blocks),
		SIZE_CELL(tally->left[LEFT_KEPT].bytes),
		SIZE_CELL(tally->left[LEFT_SUPPRESSED].bytes),
		SIZE_CELL(tally->left[LEFT_AT_EXEC].bytes),
		COUNT_CELL(flow->cross_thread_frees),
		COUNT_CELL(flow->cross_cpu_frees),
		COUNT_CELL(flow->cross_node_frees),
		flow->frees ? TIME_CELL(flow->lifetime_ns / flow->frees) : NULL_CELL,
		SIZE_CELL(tally->at_since.bytes),
	};

	memcpy(cells + TALLY_COLUMNS, more, count * sizeof(*more));
	document_row(report->document, cells);
}

void heap_mention_more(const struct heap_report *report, uint64_t count, const char *noun)
{
	if (!count)
		return;
	document_end_table(report->document);
	g_string_append_printf(report->out->text, "and %s", format_counted(count, noun).text);
	output_end_line(report->out);
}

void print_heap_sites(const struct heap_report *report)
{
	static const struct heading headings[] = {
		{ "function", NULL }, { "owner", "Site" }, { "module", NULL },
		{ "file", NULL },     { "line", NULL },
	};
	g_autoptr(GArray) sites =
		heap_sites(report->trace, report->summary,
	                   is_for_people(report) ? SITES_BY_OWNER : SITES_BY_FUNCTION_AND_OWNER);
	uint64_t shown = heap_row_limit(report, sites->len);

	heap_sort_sites(sites, report->sort);
	start_table(report, "sites", headings, G_N_ELEMENTS(headings));
	for (guint i = 0; i < shown; i++) {
		const struct heap_site *site = &g_array_index(sites, struct heap_site, i);
		const struct cell cells[] = {
			TEXT_CELL(site->function->name),
			TEXT_CELL(site->owner->name),
			TEXT_CELL(trace_frame_module(report->trace, site->function)),
			TEXT_CELL(site->function->file),
			site->function->file ? NUMBER_CELL(site->function->line) : NULL_CELL,
		};

		print_row(report, &site->tally, cells, G_N_ELEMENTS(cells));
	}
	heap_mention_more(report, sites->len - shown, "more site");
}

static void print_stack_rows(const struct heap_report *report, const GPtrArray *stacks)
{
	static const struct heading headings[] = { { "frames", NULL }, { "places", NULL } };
	g_autoptr(GString) names = g_string_new(NULL);
	g_autoptr(GString) places = g_string_new(NULL);

	start_table(report, "stacks", headings, G_N_ELEMENTS(headings));
	for (guint i = 0; i < stacks->len && !report->out->error; i++) {
		const struct heap_stack *row = stacks->pdata[i];
		const struct cell cells[] = {
			frames_cell(names, report->trace, row->stack, false),
			frames_cell(places, report->trace, row->stack, true),
		};

		print_row(report, &row->tally, cells, G_N_ELEMENTS(cells));
	}
}

static void append_amount(GString *out, const char *label, struct amount amount)
{
	if (amount.blocks)
		g_string_append_printf(out, "; %s %s in %s", label, format_size(amount.bytes).text,
		                       format_counted(amount.blocks, "block").text);
}

static void print_stack(const struct heap_report *report, const struct heap_stack *row)
{
	const struct heap_tally *tally = &row->tally;
	GString *text = report->out->text;
	struct cell growth = growth_cell(tally);

	g_string_append_printf(text, "  %s, %s requested, %s allocated",
	                       format_counted(tally->flow.allocations, "allocation").text,
	                       format_size(tally->flow.requested_bytes).text,
	                       format_size(tally->flow.allocated_bytes).text);
	if (tally->flow.temporary)
		g_string_append_printf(text, "; %s temporary",
		                       format_count(tally->flow.temporary).text);
	if (tally->peak_bytes)
		g_string_append_printf(text, "; %s at the peak",
		                       format_size(tally->peak_bytes).text);
	append_amount(text, "leaked", tally->left[LEFT_LEAKED]);
	append_amount(text, "live", tally->left[LEFT_LIVE]);
	if (report->shows_growth)
		append_cell(g_string_append(text, "; growth "), &growth, FORMAT_TABLE);
	output_end_line(report->out);
	print_frames(report->out, report->trace, row->stack);
}

void print_heap_stacks(const struct heap_report *report, enum heap_measure measure,
                       const char *title)
{
	g_autoptr(GPtrArray) stacks = heap_sorted_stacks(report->summary, measure);
	guint count = 0;

	if (!is_for_people(report)) {
		print_stack_rows(report, stacks);
		return;
	}
	while (count < stacks->len &&
	       heap_measure(&((struct heap_stack *)stacks->pdata[count])->tally, measure) > 0)
		count++;
	for (guint i = 0; i < heap_row_limit(report, count); i++) {
		document_paragraph(report->document, i == 0 ? title : NULL);
		print_stack(report, stacks->pdata[i]);
	}
	heap_mention_more(report, count - heap_row_limit(report, count), "more stack");
}

static int compare_waste(const void *left, const void *right)
{
	const struct heap_stack *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(b->most_waste, a->most_waste);
}

void print_wasteful_blocks(const struct heap_report *report)
{
	static const struct heading headings[] = {
		{ "requested_bytes", "Requested" },
		{ "allocated_bytes", "Allocated" },
		{ "fragmentation", "Waste" },
		{ "time_ns", "Time" },
		{ "address", NULL },
		{ "owner", "Site" },
	};
	g_autoptr(GPtrArray) stacks = heap_sorted_stacks(report->summary, MEASURE_WASTE);

	g_ptr_array_sort(stacks, compare_waste);
	document_table(report->document, "wasteful_blocks", headings, G_N_ELEMENTS(headings));
	for (guint i = 0; i < heap_row_limit(report, stacks->len); i++) {
		const struct heap_stack *row = stacks->pdata[i];
		const struct heap_block *block = &row->most_wasteful;

		if (!row->most_waste)
			break;
		document_row(report->document,
		             (struct cell[]){
				     SIZE_CELL(block->requested),
				     SIZE_CELL(block->allocated),
				     waste_cell(block->requested, block->allocated),
				     heap_time_cell(report, row->most_wasteful_ns),
				     NUMBER_CELL(block->address),
				     TEXT_CELL(heap_site_of(report->trace, row->stack).owner->name),
			     });
	}
}

/* errors.c: the mistakes that a program made with its heap, each with its stacks. */
#include <inttypes.h>

#include "base/escape.h"
#include "base/units.h"
#include "present/heap/frames.h"
#include "present/heap/report.h"

static const struct {
	const char *key, *title;
} kinds[HEAP_ERROR_KINDS] = {
	[HEAP_MISMATCHED_FREE] = { "mismatched_free", "Free by the wrong family" },
	[HEAP_DOUBLE_FREE] = { "double_free", "Double free" },
	[HEAP_UNKNOWN_FREE] = { "unknown_free", "Free of an unknown pointer" },
	[HEAP_WRONG_SIZE] = { "wrong_size", "Wrong size in a sized delete" },
	[HEAP_SHORT_BLOCK] = { "short_allocation", "Less allocated than requested" },
};

static void print_related(const struct heap_report *report, const char *label, uint32_t stack)
{
	if (!stack)
		return;
	g_string_append_printf(report->out->text, "  %s", label);
	output_end_line(report->out);
	print_frames(report->out, report->trace, stack);
}

static void print_error(const struct heap_report *report, const struct heap_error *error)
{
	const struct heap_block *block = &error->event.block;
	GString *text = report->out->text;
	g_autofree char *title =
		g_strdup_printf("%s, %s, first at %s on thread %u", kinds[error->kind].title,
	                        format_counted(error->count, "time").text,
	                        format_time(error->time_ns - report->trace->start_ns).text,
	                        trace_thread(report->trace, error->thread)->tid);

	document_paragraph(report->document, title);
	append_heap_event(g_string_append(text, "  "), report->trace, &error->event);
	if (error->kind == HEAP_WRONG_SIZE || error->kind == HEAP_SHORT_BLOCK)
		g_string_append_printf(text, ", with %s",
		                       format_counted(error->kind == HEAP_WRONG_SIZE
		                                              ? block->requested
		                                              : block->allocated,
		                                      "byte")
		                               .text);
	output_end_line(report->out);
	print_frames(report->out, report->trace, error->stack);
	print_related(report, "the block was already freed at", error->freed_at);
	if (!error->origin || !error->origin->name)
		return;

	g_autoptr(GString) label = g_string_new(NULL);

	g_string_printf(label, "its %s came from %s", format_counted(error->requested, "byte").text,
	                error->origin->is_pool    ? "the pool "
	                : error->origin->is_cache ? "the cache "
	                                          : "");
	append_printable(label, error->origin->name);
	print_related(report, g_string_append(label, " at")->str, error->allocated_at);
}

static void print_counts(const struct heap_report *report)
{
	static const struct heading headings[] = { { "kind", NULL }, { "count", NULL } };

	document_table(report->document, "errors", headings, G_N_ELEMENTS(headings));
	for (int kind = 0; kind < HEAP_ERROR_KINDS; kind++)
		if (report->summary->error_counts[kind])
			document_row(
				report->document,
				(struct cell[]){ TEXT_CELL(kinds[kind].key),
			                         COUNT_CELL(report->summary->error_counts[kind]) });
}

static void print_rows(const struct heap_report *report)
{
	static const struct heading headings[] = {
		{ "kind", NULL },    { "count", NULL },        { "call", NULL },
		{ "address", NULL }, { "time_ns", NULL },      { "tid", NULL },
		{ "frames", NULL },  { "allocated_at", NULL }, { "freed_at", NULL },
	};
	g_autoptr(GString) frames = g_string_new(NULL);
	g_autoptr(GString) allocated_at = g_string_new(NULL);
	g_autoptr(GString) freed_at = g_string_new(NULL);

	document_table(report->document, "error_details", headings, G_N_ELEMENTS(headings));
	for (guint i = 0; i < report->summary->errors->len; i++) {
		const struct heap_error *error = report->summary->errors->pdata[i];
		const struct cell cells[] = {
			TEXT_CELL(kinds[error->kind].key),
			COUNT_CELL(error->count),
			TEXT_CELL(heap_call_name(&error->event)),
			NUMBER_CELL(error->event.block.address),
			TIME_CELL(error->time_ns),
			NUMBER_CELL(trace_thread(report->trace, error->thread)->tid),
			frames_cell(frames, report->trace, error->stack, false),
			frames_cell(allocated_at, report->trace, error->allocated_at, false),
			frames_cell(freed_at, report->trace, error->freed_at, false),
		};

		document_row(report->document, cells);
	}
}

void print_heap_errors(const struct heap_report *report)
{
	const GPtrArray *errors = report->summary->errors;
	uint64_t shown = heap_row_limit(report, errors->len);

	if (document_format(report->document) == FORMAT_JSON)
		print_counts(report);
	if (!is_for_people(report)) {
		print_rows(report);
		return;
	}
	for (guint i = 0; i < shown; i++)
		print_error(report, errors->pdata[i]);
	heap_mention_more(report, errors->len - shown, "more error");
}

#include "export/page_calls.h"

#include <inttypes.h>

#include "base/compare.h"
#include "base/escape.h"
#include "export/page_tree.h"
#include "present/call_fields.h"
#include "present/waits.h"

enum {
	MAX_FUNCTIONS = 10000,
	MAX_SLOW_NODES = 500,
	LATENCY_BITS = 2,
};

/* [[least, bound, count], ...] for the slots that are not empty. */
static const char *spell_latencies(GString *json, const struct histogram *durations)
{
	unsigned last = slot_of(durations->max, durations->bits);
	uint64_t counts[(65 << LATENCY_BITS)] = { 0 };

	for (unsigned i = slot_of(durations->min, durations->bits); i <= last; i++)
		counts[slot_of(slot_floor(i, durations->bits), LATENCY_BITS)] +=
			histogram_slot(durations, i).count;
	g_string_assign(json, "[");
	for (unsigned i = 0; i < G_N_ELEMENTS(counts); i++)
		if (counts[i])
			g_string_append_printf(json, "%s[%" PRIu64 ",%" PRIu64 ",%" PRIu64 "]",
			                       json->len > 1 ? "," : "",
			                       slot_floor(i, LATENCY_BITS),
			                       slot_floor(i + 1, LATENCY_BITS), counts[i]);
	return g_string_append_c(json, ']')->str;
}

static struct cell quantile_cell(const struct histogram *durations, unsigned thousandths)
{
	return durations->rows ? TIME_CELL(histogram_quantile(durations, thousandths)) : NULL_CELL;
}

static int compare_totals(const void *left, const void *right)
{
	const struct profile_row *const *a = left, *const *b = right;

	return COMPARE((*b)->total_ns, (*a)->total_ns);
}

static void print_function_rows(struct page *page)
{
	const struct heading headings[] = {
		{ "id", NULL },
		{ "name", NULL },
		{ "module", NULL },
		{ "file", NULL },
		{ "line", NULL },
		{ "calls", NULL },
		{ "total_ns", NULL },
		{ "self_ns", NULL },
		{ "p50_ns", NULL },
		{ "p99_ns", NULL },
		{ "max_ns", NULL },
		{ "latencies", NULL },
		WAIT_HEADINGS(page->trace),
	};
	GPtrArray *rows = page->overview->profile->rows;

	g_ptr_array_sort(rows, compare_totals);
	document_table(page->document, "functions", headings, G_N_ELEMENTS(headings));
	for (size_t i = 0; i < MIN(rows->len, MAX_FUNCTIONS); i++) {
		const struct profile_row *row = rows->pdata[i];
		const struct trace_function *function = trace_function(page->trace, row->function);
		const struct cell cells[] = {
			NUMBER_CELL(row->function),
			TEXT_CELL(trace_function_name(page->trace, row->function)),
			TEXT_CELL(trace_module_name(page->trace, row->function)),
			TEXT_CELL(function->file),
			NUMBER_CELL(function->line),
			COUNT_CELL(row->calls),
			TIME_CELL(row->total_ns),
			TIME_CELL(row->self_ns),
			quantile_cell(row->durations, 500),
			quantile_cell(row->durations, 990),
			quantile_cell(row->durations, 1000),
			JSON_CELL(spell_latencies(page->json, row->durations)),
			WAIT_CELLS(&row->waited, row->total_ns),
		};

		document_row(page->document, cells);
	}
}

static struct cell tree_cell(struct page *page, const struct call_tree *tree, uint32_t top,
                             size_t max_nodes)
{
	if (!tree)
		return NULL_CELL;

	AUTO(stacks) stacks = stacks_of_tree(page->job, tree, top);

	return JSON_CELL(spell_tree(page->json, stacks, max_nodes, page->names));
}

/* Such as "(n=3) = 5". */
static struct cell values_cell(GString *text, const struct call_values *values)
{
	if (!values || !(values->arguments.type || values->result.type))
		return NULL_CELL;
	append_arguments(g_string_truncate(text, 0), values);
	append_result(text, values);
	return TEXT_CELL(text->str);
}

static struct cell stack_cell(GString *json, struct trace *trace, const struct call_values *values)
{
	struct stack_frames frames = whole_stack_frames(trace, values ? values->stack : 0);
	g_autoptr(GString) line = g_string_new(NULL);

	g_string_assign(json, "[");
	for (const struct trace_frame *frame; (frame = next_own_frame(&frames));) {
		append_stack_frame(g_string_truncate(line, 0), frame);
		append_json_string(g_string_append(json, json->len > 1 ? "," : ""), line->str);
	}
	return JSON_CELL(g_string_append_c(json, ']')->str);
}

static void print_slow_calls(struct page *page)
{
	static const struct heading headings[] = {
		{ "id", NULL },       { "name", NULL },   { "thread", NULL },      { "tid", NULL },
		{ "start_ns", NULL }, { "end_ns", NULL }, { "duration_ns", NULL }, { "tree", NULL },
		{ "values", NULL },   { "stack", NULL },
	};
	const GArray *calls = page->overview->slow_calls;
	g_autoptr(GString) values = g_string_new(NULL);
	g_autoptr(GString) stack = g_string_new(NULL);

	document_table(page->document, "slow_calls", headings, G_N_ELEMENTS(headings));
	for (size_t i = 0; i < calls->len; i++) {
		const struct slow_call *call = &g_array_index(calls, struct slow_call, i);
		const struct cell cells[] = {
			NUMBER_CELL(call->stint.function),
			TEXT_CELL(trace_function_name(page->trace, call->stint.function)),
			TEXT_CELL(trace_thread(page->trace, call->stint.thread)->name),
			NUMBER_CELL(trace_thread(page->trace, call->stint.thread)->tid),
			TIME_CELL(call->stint.start_ns - page->trace->start_ns),
			TIME_CELL(call->stint.end_ns - page->trace->start_ns),
			TIME_CELL(call->duration_ns),
			tree_cell(page, call->tree, call->node, MAX_SLOW_NODES),
			values_cell(values, call->values),
			stack_cell(stack, page->trace, call->values),
		};

		document_row(page->document, cells);
	}
}

static int compare_stints(const void *left, const void *right)
{
	const struct stint *a = left, *b = right;

	return COMPARE(a->thread, b->thread) ?: COMPARE(a->start_ns, b->start_ns);
}

/* `places` remembers them, by function. */
static uint32_t name_place(struct page *page, uint32_t *places, const struct stint *stint)
{
	if (stint->state != STATE_RUNNING)
		return string_table_place(page->names, wait_name(stint->state));
	if (!places[stint->function])
		places[stint->function] = string_table_place(
			page->names, trace_function_name(page->trace, stint->function));
	return places[stint->function];
}

/* Each has its stints as [[start, length, level, name], ...]. */
static void print_threads(struct page *page)
{
	static const struct heading headings[] = { { "name", NULL },
		                                   { "tid", NULL },
		                                   { "stints", NULL } };
	GArray *stints = page->overview->stints;
	g_autofree uint32_t *places = g_new0(uint32_t, page->trace->functions->len);

	g_array_sort(stints, compare_stints);
	document_table(page->document, "threads", headings, G_N_ELEMENTS(headings));
	g_string_truncate(page->json, 0);
	for (size_t i = 0; i < stints->len; i++) {
		const struct stint *stint = &g_array_index(stints, struct stint, i);
		const struct trace_thread *thread = trace_thread(page->trace, stint->thread);
		const uint64_t numbers[] = { stint->start_ns - page->trace->start_ns,
			                     stint->end_ns - stint->start_ns, stint->depth - 1,
			                     name_place(page, places, stint) };

		append_numbers(g_string_append_c(page->json, page->json->len ? ',' : '['), numbers,
		               G_N_ELEMENTS(numbers));
		g_string_append_c(page->json, ']');
		if (i + 1 < stints->len && stint[1].thread == stint->thread)
			continue;
		g_string_append_c(page->json, ']');
		document_row(page->document,
		             (struct cell[]){ TEXT_CELL(thread->name), NUMBER_CELL(thread->tid),
		                              JSON_CELL(page->json->str) });
		g_string_truncate(page->json, 0);
	}
}

void print_page_calls(struct page *page)
{
	document_fact(page->document, "flame", NULL,
	              tree_cell(page, page->overview->tree, 0, MAX_FLAME_NODES));
	print_function_rows(page);
	print_slow_calls(page);
	print_threads(page);
}

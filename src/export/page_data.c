#include "export/page_data.h"

#include "base/escape.h"
#include "export/page_calls.h"
#include "export/page_heap.h"
#include "present/deaths.h"
#include "present/event_table.h"

static void print_texts(struct page *page, const char *key, const GPtrArray *texts)
{
	g_string_assign(page->json, "[");
	for (size_t i = 0; i < texts->len; i++)
		append_json_string(g_string_append(page->json, i ? "," : ""), texts->pdata[i]);
	document_fact(page->document, key, NULL,
	              JSON_CELL(g_string_append_c(page->json, ']')->str));
}

static void print_deaths(struct page *page)
{
	g_autoptr(GPtrArray) deaths = g_ptr_array_new_with_free_func(g_free);

	for (uint32_t id = 0; id < page->trace->processes->len; id++) {
		char *death = describe_death(trace_process(page->trace, id));

		if (!death)
			continue;
		*death = g_ascii_toupper(*death);
		g_ptr_array_add(deaths, death);
	}
	print_texts(page, "deaths", deaths);
}

static void print_facts(struct page *page)
{
	const struct trace *trace = page->trace;
	const struct overview *overview = page->overview;
	const struct cursor_options *selection = &page->job->selection;
	struct period period = export_period(page->job);
	uint64_t calls = 0;

	for (size_t i = 0; i < overview->profile->rows->len; i++)
		calls += ((struct profile_row *)overview->profile->rows->pdata[i])->calls;

	const struct {
		const char *key;
		struct cell value;
	} facts[] = {
		{ "recorded_ms", NUMBER_CELL(trace->start_epoch_ns / 1000000) },
		{ "clock", TEXT_CELL(trace->clock == TRACE_CLOCK_TICK ? "tick" : "exact") },
		{ "probe_cost_ps", NUMBER_CELL(selection->is_raw ? 0 : trace->probe_cost_ps) },
		{ "is_narrowed",
		  FLAG_CELL(selection->roles || selection->threads ||
		            period.end_ns - period.start_ns < trace->end_ns - trace->start_ns) },
		{ "start_ns", TIME_CELL(period.start_ns - trace->start_ns) },
		{ "end_ns", TIME_CELL(period.end_ns - trace->start_ns) },
		{ "traced_ns", TIME_CELL(overview->traced_ns) },
		{ "calls", COUNT_CELL(calls) },
		{ "function_count", COUNT_CELL(overview->profile->rows->len) },
		{ "thread_count", COUNT_CELL(trace->threads->len) },
		{ "lost_events", COUNT_CELL(page->job->lost_events) },
		{ "min_stint_ns", TIME_CELL(overview->min_stint_ns) },
		{ "max_stint_depth", NUMBER_CELL(MAX_STINT_DEPTH) },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
		document_fact(page->document, facts[i].key, NULL, facts[i].value);
	print_texts(page, "command", trace->arguments);
	print_texts(page, "problems", trace->problems);
	print_texts(page, "notes", trace->notes);
	print_deaths(page);
}

bool print_page_data(struct export *job, struct document *document, GError **error)
{
	AUTO(overview) overview = overview_new(job->trace, &job->selection, error);
	g_autoptr(GString) json = g_string_new(NULL);
	AUTO(string_table) names = string_table_new();
	struct page page = { job, job->trace, document, overview, names, json };

	if (!overview)
		return false;
	job->lost_events = overview->lost_events;
	print_facts(&page);
	print_page_calls(&page);
	print_event_counts(document, overview->events);
	if (job->trace->heap.is_traced && !print_page_heap(job, document, names, error))
		return false;
	print_texts(&page, "names", names->texts);
	return true;
}

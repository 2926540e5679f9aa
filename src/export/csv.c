/* csv.c: a row for each call, written when it ends, and one for each other event. */
#include "export/timeline.h"
#include "present/call_fields.h"

struct csv {
	struct timeline timeline;
	struct document *document;
	GString *fields;
};

static const struct heading headings[] = {
	{ "kind", NULL },        { "name", NULL },    { "module", NULL },  { "pid", NULL },
	{ "tid", NULL },         { "depth", NULL },   { "time_ns", NULL }, { "end_ns", NULL },
	{ "duration_ns", NULL }, { "self_ns", NULL }, { "how", NULL },     { "fields", NULL },
};

static void put_row(struct csv *csv, const struct cell *cells)
{
	document_row(csv->document, cells);
	if (csv->timeline.job->out->error)
		timeline_flush(&csv->timeline);
}

static void put_call(void *format, const struct trace_thread *thread, struct call *call,
                     struct call_end end)
{
	struct csv *csv = format;
	struct trace *trace = csv->timeline.job->trace;

	if (call->values)
		append_call_json(g_string_truncate(csv->fields, 0), trace, call->values);

	const struct cell cells[G_N_ELEMENTS(headings)] = {
		lasting(TEXT_CELL(odd_origin(call) ?: "call")),
		lasting(TEXT_CELL(trace_function_name(trace, call->function))),
		lasting(TEXT_CELL(trace_module_name(trace, call->function))),
		NUMBER_CELL(thread->pid),
		NUMBER_CELL(thread->tid),
		NUMBER_CELL(call->depth - 1),
		NUMBER_CELL(call->entered_ns),
		NUMBER_CELL(end.time_ns),
		call_is_timed(call, end) ? TIME_CELL(call_duration(call, end)) : NULL_CELL,
		TIME_CELL(call->self_ns),
		lasting(TEXT_CELL(odd_fate(end.fate) ?: "return")),
		call->values ? JSON_CELL(csv->fields->str) : NULL_CELL,
	};

	put_row(csv, cells);
}

static void put_firing(void *format, const struct trace_thread *thread, struct call *top,
                       const struct firing *firing)
{
	struct csv *csv = format;

	append_fields_and_stack(g_string_truncate(csv->fields, 0), csv->timeline.job->trace,
	                        firing->type, firing->values, firing->stack);

	const struct cell cells[G_N_ELEMENTS(headings)] = {
		TEXT_CELL("event"),
		TEXT_CELL(firing->type->name),
		NULL_CELL,
		NUMBER_CELL(thread->pid),
		NUMBER_CELL(thread->tid),
		NUMBER_CELL(top->depth),
		NUMBER_CELL(firing->time_ns),
		[G_N_ELEMENTS(headings) - 1] = JSON_CELL(csv->fields->str),
	};

	put_row(csv, cells);
}

bool export_csv(struct export *job, GError **error)
{
	g_autoptr(GString) fields = g_string_new(NULL);
	AUTO(document) document = document_new(job->out, FORMAT_CSV);
	struct csv csv = { { job, NULL, put_call, put_firing, true, NULL }, document, fields };

	document_table(document, NULL, headings, G_N_ELEMENTS(headings));
	return timeline_walk(&csv.timeline, error);
}

#include <inttypes.h>

#include "analysis/heap/summary.h"
#include "analysis/slow_calls.h"
#include "base/escape.h"
#include "present/call_fields.h"
#include "present/heap/frames.h"
#include "present/replay.h"
#include "present/waits.h"

struct event_rows {
	struct replay replay;
	struct document *document;
	GString *fields;
};

struct event_row {
	const char *kind, *name;
	const struct trace_thread *thread;
	uint64_t time_ns;
	uint32_t depth;
	struct cell duration;
	const char *how, *fields;
	struct cell blocked, preempted, unwatched;
};

static void print_row(struct event_rows *rows, const struct event_row *row)
{
	const struct cell cells[] = {
		TEXT_CELL(row->kind),
		TEXT_CELL(row->name),
		NUMBER_CELL(row->thread->pid),
		NUMBER_CELL(row->thread->tid),
		NUMBER_CELL(row->time_ns),
		NUMBER_CELL(row->depth),
		row->duration,
		TEXT_CELL(row->how),
		JSON_CELL(row->fields ?: "{}"),
		row->blocked,
		row->preempted,
		row->unwatched,
	};

	document_row(rows->document, cells);
	if (rows->replay.out->error)
		cursor_stop(rows->replay.cursor);
}

/* `event` names what happened to the call, if that was neither its entry nor its end. */
static void print_call(struct event_rows *rows, struct event_row *row, const struct call *call,
                       const char *event)
{
	row->name = trace_function_name(rows->replay.trace, call->function);
	row->depth = call->depth - 1;
	if (event) {
		append_json_string(g_string_assign(rows->fields, "{\"function\": "), row->name);
		row->fields = g_string_append_c(rows->fields, '}')->str;
		row->kind = "event";
		row->name = event;
	}
	print_row(rows, row);
}

static const char *json_of(struct event_rows *rows, const struct call_fields *fields,
                           uint32_t stack)
{
	append_fields_and_stack(g_string_truncate(rows->fields, 0), rows->replay.trace,
	                        fields->type, fields->values, stack);
	return rows->fields->str;
}

static void print_entry(void *rows, const struct trace_thread *thread, struct call *call,
                        uint64_t time_ns)
{
	static const char *const events[] = {
		[CALL_RESUMED] = "probewire:resume",
		[CALL_ONGOING] = "probewire:ongoing",
	};
	struct event_row row = { .kind = "entry", .thread = thread, .time_ns = time_ns };

	if (call->values)
		row.fields = json_of(rows, &call->values->arguments, call->values->stack);
	print_call(rows, &row, call, events[call->origin]);
}

static void print_end(void *rows, const struct trace_thread *thread, struct call *call,
                      struct call_end end)
{
	static const char *const hows[FATE_CUT + 1] = {
		[FATE_RETURNED] = "return",
		[FATE_TAIL_RETURNED] = "tail-return",
		[FATE_UNWOUND] = "unwind",
		[FATE_VANISHED] = "unseen",
	};
	struct event_row row = {
		.kind = "exit",
		.thread = thread,
		.time_ns = end.time_ns,
		.duration =
			call_is_timed(call, end) ? TIME_CELL(call_duration(call, end)) : NULL_CELL,
		.how = hows[end.fate],
	};

	if (row.duration.kind != CELL_NULL && call->origin == CALL_ENTERED) {
		row.blocked = TIME_CELL(waited_ns(end.waited, STATE_BLOCKED));
		row.preempted = TIME_CELL(waited_ns(end.waited, STATE_PREEMPTED));
		row.unwatched = TIME_CELL(waited_ns(end.waited, STATE_UNKNOWN));
	}
	if (call->values)
		row.fields = json_of(rows, &call->values->result, 0);
	if (row.how || end.fate == FATE_SUSPENDED)
		print_call(rows, &row, call, row.how ? NULL : "probewire:suspend");
}

static void print_loss(void *view, const struct trace_thread *thread, struct call *top,
                       uint64_t time_ns, uint64_t events)
{
	struct event_rows *rows = view;

	g_string_printf(rows->fields, "{\"count\": %" PRIu64 "}", events);
	print_row(rows, &(struct event_row){ "event", "probewire:lost", thread, time_ns, top->depth,
	                                     NULL_CELL, .fields = rows->fields->str });
}

static void print_firing(void *view, const struct trace_thread *thread, struct call *top,
                         const struct firing *firing)
{
	struct event_rows *rows = view;

	append_fields_and_stack(g_string_truncate(rows->fields, 0), rows->replay.trace,
	                        firing->type, firing->values, firing->stack);
	print_row(rows, &(struct event_row){ "event", firing->type->name, thread, firing->time_ns,
	                                     top->depth, NULL_CELL, .fields = rows->fields->str });
}

static void print_heap(void *view, const struct trace_thread *thread, struct call *top,
                       uint64_t time_ns, const struct heap_event *event)
{
	struct event_rows *rows = view;

	if (!heap_event_is_shown(event))
		return;

	g_autofree char *name = g_strconcat("heap:", heap_call_name(event), NULL);

	set_heap_fields(rows->fields, rows->replay.trace, event);
	print_row(rows, &(struct event_row){ "event", name, thread, time_ns, top->depth, NULL_CELL,
	                                     .fields = rows->fields->str });
}

bool print_event_rows(const struct replay *replay, struct document *document, GError **error)
{
	static const struct visitor visitor = { print_entry, print_end, print_loss, print_firing,
		                                .heap = print_heap };
	const struct heading headings[] = {
		{ "kind", NULL },        { "name", NULL },
		{ "pid", NULL },         { "tid", NULL },
		{ "time_ns", NULL },     { "depth", NULL },
		{ "duration_ns", NULL }, { "how", NULL },
		{ "fields", NULL },      WAIT_HEADINGS(replay->trace),
	};
	g_autoptr(GString) fields = g_string_new(NULL);
	struct event_rows rows = { *replay, document, fields };

	document_table(document, NULL, headings, G_N_ELEMENTS(headings));
	return walk_slow_calls(replay->cursor, replay->min_ns, &visitor, &rows, error);
}

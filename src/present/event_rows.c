#include <inttypes.h>

#include "analysis/heap/summary.h"
#include "analysis/slow_calls.h"
#include "base/escape.h"
#include "present/call_fields.h"
#include "present/heap/frames.h"
#include "present/replay.h"
#include "present/waits.h"

enum column {
	KIND,
	NAME,
	PID,
	TID,
	TIME,
	DEPTH,
	DURATION,
	HOW,
	FIELDS,
	BLOCKED,
	PREEMPTED,
	UNWATCHED,
	COLUMNS
};

struct event_rows {
	struct replay replay;
	struct document *document;
	GString *fields;
	struct cell cells[COLUMNS]; /* the row in hand */
};

static inline struct cell *start_row(struct event_rows *rows, const char *kind,
                                     const struct trace_thread *thread, uint64_t time_ns,
                                     uint32_t depth)
{
	struct cell *cells = rows->cells;

	cells[KIND] = lasting(TEXT_CELL(kind));
	cells[PID] = NUMBER_CELL(thread->pid);
	cells[TID] = NUMBER_CELL(thread->tid);
	cells[TIME] = NUMBER_CELL(time_ns);
	cells[DEPTH] = NUMBER_CELL(depth);
	cells[FIELDS] = lasting(JSON_CELL("{}"));
	cells[DURATION] = cells[HOW] = NULL_CELL;
	cells[BLOCKED] = cells[PREEMPTED] = cells[UNWATCHED] = NULL_CELL;
	return cells;
}

static void end_row(struct event_rows *rows)
{
	document_row(rows->document, rows->cells);
	if (rows->replay.out->error)
		cursor_stop(rows->replay.cursor);
}

/* Ends the row, with `rows->fields`. */
static void end_event(struct event_rows *rows, const char *name)
{
	rows->cells[KIND] = TEXT_CELL("event");
	rows->cells[NAME] = TEXT_CELL(name);
	rows->cells[FIELDS] = JSON_CELL(rows->fields->str);
	end_row(rows);
}

/* `event` names what happened to the call, if that was neither its entry nor its end. */
static void end_call(struct event_rows *rows, const struct call *call, const char *event)
{
	const char *name = trace_function_name(rows->replay.trace, call->function);

	if (event) {
		append_json_string(g_string_assign(rows->fields, "{\"function\": "), name);
		g_string_append_c(rows->fields, '}');
		end_event(rows, event);
	} else {
		rows->cells[NAME] = lasting(TEXT_CELL(name));
		end_row(rows);
	}
}

static struct cell fields_cell(struct event_rows *rows, const struct call_fields *fields,
                               uint32_t stack)
{
	append_fields_and_stack(g_string_truncate(rows->fields, 0), rows->replay.trace,
	                        fields->type, fields->values, stack);
	return JSON_CELL(rows->fields->str);
}

static void print_entry(void *rows, const struct trace_thread *thread, struct call *call,
                        uint64_t time_ns)
{
	static const char *const events[] = {
		[CALL_RESUMED] = "probewire:resume",
		[CALL_ONGOING] = "probewire:ongoing",
	};
	struct cell *cells = start_row(rows, "entry", thread, time_ns, call->depth - 1);

	if (call->values)
		cells[FIELDS] = fields_cell(rows, &call->values->arguments, call->values->stack);
	end_call(rows, call, events[call->origin]);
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
	struct cell *cells = start_row(rows, "exit", thread, end.time_ns, call->depth - 1);
	const char *how = hows[end.fate];

	cells[HOW] = lasting(TEXT_CELL(how));
	if (call_is_timed(call, end))
		cells[DURATION] = TIME_CELL(call_duration(call, end));
	if (call_is_timed(call, end) && call->origin == CALL_ENTERED) {
		cells[BLOCKED] = TIME_CELL(waited_ns(end.waited, STATE_BLOCKED));
		cells[PREEMPTED] = TIME_CELL(waited_ns(end.waited, STATE_PREEMPTED));
		cells[UNWATCHED] = TIME_CELL(waited_ns(end.waited, STATE_UNKNOWN));
	}
	if (call->values)
		cells[FIELDS] = fields_cell(rows, &call->values->result, 0);
	if (how || end.fate == FATE_SUSPENDED)
		end_call(rows, call, how ? NULL : "probewire:suspend");
}

static void print_event(struct event_rows *rows, const char *name,
                        const struct trace_thread *thread, const struct call *top, uint64_t time_ns)
{
	start_row(rows, "event", thread, time_ns, top->depth);
	end_event(rows, name);
}

static void print_loss(void *view, const struct trace_thread *thread, struct call *top,
                       uint64_t time_ns, uint64_t events)
{
	struct event_rows *rows = view;

	g_string_printf(rows->fields, "{\"count\": %" PRIu64 "}", events);
	print_event(rows, "probewire:lost", thread, top, time_ns);
}

static void print_firing(void *view, const struct trace_thread *thread, struct call *top,
                         const struct firing *firing)
{
	struct event_rows *rows = view;

	append_fields_and_stack(g_string_truncate(rows->fields, 0), rows->replay.trace,
	                        firing->type, firing->values, firing->stack);
	print_event(rows, firing->type->name, thread, top, firing->time_ns);
}

static void print_heap(void *view, const struct trace_thread *thread, struct call *top,
                       uint64_t time_ns, const struct heap_event *event)
{
	struct event_rows *rows = view;

	if (!heap_event_is_shown(event))
		return;

	g_autofree char *name = g_strconcat("heap:", heap_call_name(event), NULL);

	set_heap_fields(rows->fields, rows->replay.trace, event);
	print_event(rows, name, thread, top, time_ns);
}

bool print_event_rows(const struct replay *replay, struct document *document, GError **error)
{
	static const struct visitor visitor = { print_entry, print_end, print_loss, print_firing,
		                                .heap = print_heap };
	const struct heading headings[COLUMNS] = {
		{ "kind", NULL },        { "name", NULL },
		{ "pid", NULL },         { "tid", NULL },
		{ "time_ns", NULL },     { "depth", NULL },
		{ "duration_ns", NULL }, { "how", NULL },
		{ "fields", NULL },      WAIT_HEADINGS(replay->trace),
	};
	g_autoptr(GString) fields = g_string_new(NULL);
	struct event_rows rows = { .replay = *replay, .document = document, .fields = fields };

	document_table(document, NULL, headings, G_N_ELEMENTS(headings));
	return walk_slow_calls(replay->cursor, replay->min_ns, &visitor, &rows, error);
}

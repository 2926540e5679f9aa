#include "present/ftrace_text.h"

#include <inttypes.h>

#include "analysis/heap/summary.h"
#include "base/escape.h"
#include "events/text.h"
#include "present/heap/frames.h"
#include "trace/cursor.h"

enum {
	TASK_WIDTH = 16,
	MAX_INDENT = 100,
};

#define NO_DURATION UINT64_MAX
#define OPENING "() {\n"

struct lines {
	GString *text;
	struct trace *trace;
	bool is_graph;
	/* The call whose entry is the last line, which starts at `leaf_line`; or NULL. */
	const struct call *leaf;
	size_t leaf_line;
};

void append_ftrace_headings(GString *text, bool is_graph)
{
	g_string_append(text,
	                is_graph ? "#           TASK-PID           DURATION      FUNCTION CALLS\n"
	                           "#              | |              |   |        |   |   |   |\n"
	                         : "#           TASK-PID         TIMESTAMP  FUNCTION\n"
	                           "#              | |               |         |\n");
}

static void begin_line(struct lines *lines, const struct trace_thread *thread, uint64_t time_ns,
                       uint32_t depth, uint64_t duration_ns)
{
	g_autofree char *task = printable(thread->name);
	GString *text = lines->text;

	lines->leaf = NULL;
	g_string_append_printf(text, "%*s-%-7u ", TASK_WIDTH, task, thread->tid);
	if (!lines->is_graph) {
		g_string_append_printf(text, "%6" PRIu64 ".%06" PRIu64 ": ", time_ns / 1000000000,
		                       time_ns / 1000 % 1000000);
		return;
	}
	if (duration_ns == NO_DURATION)
		g_string_append_printf(text, "| %14s ", "");
	else
		g_string_append_printf(text, "| %7" PRIu64 ".%03" PRIu64 " us ", duration_ns / 1000,
		                       duration_ns % 1000);
	g_string_append_printf(text, "|  %*s", 2 * MIN(depth, MAX_INDENT), "");
}

static void append_function(struct lines *lines, uint32_t function)
{
	append_printable(lines->text, function == NO_FUNCTION
	                                      ? "?"
	                                      : trace_function_name(lines->trace, function));
}

static void print_entry(void *view, const struct trace_thread *thread, struct call *call,
                        uint64_t time_ns)
{
	struct lines *lines = view;
	size_t start = lines->text->len;

	if (call->origin == CALL_ONGOING || (call->origin == CALL_RESUMED && !lines->is_graph))
		return;
	begin_line(lines, thread, time_ns, call->depth - 1, NO_DURATION);
	append_function(lines, call->function);
	if (lines->is_graph) {
		g_string_append(lines->text, OPENING);
		lines->leaf = call;
		lines->leaf_line = start;
		return;
	}
	g_string_append(lines->text, " <-");
	append_function(lines, trace_site(lines->trace, call->site)->caller);
	g_string_append_c(lines->text, '\n');
}

static uint64_t duration_of(const struct call *call, struct call_end end)
{
	if (call_is_timed(call, end))
		return call_duration(call, end);
	return end.fate <= FATE_UNWOUND ? end.time_ns - call->entered_ns : NO_DURATION;
}

static void print_end(void *view, const struct trace_thread *thread, struct call *call,
                      struct call_end end)
{
	struct lines *lines = view;
	bool is_leaf = lines->leaf == call;

	if (!lines->is_graph)
		return;
	if (end.fate == FATE_CUT) {
		lines->leaf = NULL;
		return;
	}
	if (is_leaf)
		g_string_truncate(lines->text, lines->leaf_line);
	begin_line(lines, thread, end.time_ns, call->depth - 1, duration_of(call, end));
	g_string_append(lines->text, is_leaf ? "" : "} /* ");
	append_function(lines, call->function);
	g_string_append(lines->text, is_leaf ? "();\n" : " */\n");
}

static void print_event(struct lines *lines, const struct trace_thread *thread,
                        const struct call *top, uint64_t time_ns, const char *what)
{
	begin_line(lines, thread, time_ns, top->depth, NO_DURATION);
	g_string_append_printf(lines->text, lines->is_graph ? "/* %s */\n" : "%s\n", what);
}

static void print_firing(void *view, const struct trace_thread *thread, struct call *top,
                         const struct firing *firing)
{
	g_autoptr(GString) what = g_string_new(NULL);

	append_printable(what, firing->type->name);
	append_fields(g_string_append_c(what, ':'), firing->type, firing->values);
	print_event(view, thread, top, firing->time_ns, what->str);
}

static void print_loss(void *view, const struct trace_thread *thread, struct call *top,
                       uint64_t time_ns, uint64_t events)
{
	g_autofree char *what = g_strdup_printf("[LOST %" PRIu64 " EVENTS]", events);

	print_event(view, thread, top, time_ns, what);
}

static void print_heap(void *view, const struct trace_thread *thread, struct call *top,
                       uint64_t time_ns, const struct heap_event *event)
{
	g_autoptr(GString) what = g_string_new(NULL);

	if (!heap_event_is_shown(event))
		return;
	g_string_printf(what, "heap:%s: ptr=0x%" PRIx64, heap_call_name(event),
	                event->block.address);
	if (!heap_op_frees(event->op))
		g_string_append_printf(what, " bytes_req=%" PRIu64 " bytes_alloc=%" PRIu64,
		                       event->block.requested, event->block.allocated);
	print_event(view, thread, top, time_ns, what->str);
}

bool append_ftrace_events(GString *text, struct trace *trace, bool is_graph, GError **error)
{
	static const struct visitor visitor = { print_entry, print_end, print_loss, print_firing,
		                                .heap = print_heap };
	struct cursor_options options = { is_graph ? ORDER_BY_TIME_LEAVES_WHOLE : ORDER_BY_TIME,
		                          .until_ns = TRACE_MAX_NS };
	AUTO(cursor) cursor = cursor_new(trace, &options);

	return cursor_walk(cursor, &visitor, &(struct lines){ text, trace, .is_graph = is_graph },
	                   error);
}

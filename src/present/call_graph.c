/* call_graph.c: `replay` for people: calls as nested braces, with events among them. */
#include "analysis/slow_calls.h"
#include "base/escape.h"
#include "base/units.h"
#include "events/text.h"
#include "present/call_fields.h"
#include "present/deaths.h"
#include "present/heap/frames.h"
#include "present/margin.h"
#include "present/names.h"
#include "present/waits.h"

struct graph {
	struct replay replay;
	struct margins margins;
	struct names *names;
	struct last_stacks *last_stacks;
	uint64_t *active_ns; /* by thread */
	GString *remark;

	/* An entry waits for the next event, which may show it to be a leaf. */
	struct margin held; /* its thread is NULL if none does */
	uint32_t held_function;
	const struct call_values *held_values;
};

ALWAYS_INLINE void print_name(struct graph *graph, uint32_t function)
{
	struct name name = names_get(graph->names, function);

	text_append(graph->replay.out->text, name.text, name.size);
}

ALWAYS_INLINE void print_callee(struct graph *graph, uint32_t function,
                                const struct call_values *values)
{
	print_name(graph, function);
	if (G_UNLIKELY(values && values->arguments.type))
		append_arguments(graph->replay.out->text, values);
	else if (graph->replay.trace->name_style == NAME_SHORT)
		output_text(graph->replay.out, "()");
}

/* Ends a line with a comment that holds the name of `function`, `remark`, or both. */
ALWAYS_INLINE void end_with_comment(struct graph *graph, uint32_t function, const char *remark)
{
	struct output *out = graph->replay.out;

	output_style(out, STYLE_FAINT);
	output_text(out, " /* ");
	if (function != NO_FUNCTION)
		print_name(graph, function);
	if (remark) {
		output_text(out, function != NO_FUNCTION ? ": " : "");
		output_text(out, remark);
	}
	output_text(out, " */");
	output_style(out, STYLE_PLAIN);
	output_end_line(out);
}

ALWAYS_INLINE void end_line(struct graph *graph, const char *remark)
{
	if (remark)
		end_with_comment(graph, NO_FUNCTION, remark);
	else
		output_end_line(graph->replay.out);
}

ALWAYS_INLINE void print_result(struct graph *graph, const struct call *call)
{
	if (G_UNLIKELY(call->values))
		append_result(graph->replay.out->text, call->values);
}

static void print_stack(struct graph *graph, struct margin margin, uint32_t stack)
{
	struct stack_frames frames = whole_stack_frames(graph->replay.trace, stack);
	struct output *out = graph->replay.out;

	margin.level++;
	for (const struct trace_frame *frame; (frame = next_own_frame(&frames));) {
		margin_start_line(&graph->margins, margin, NO_DURATION);
		output_style(out, STYLE_FAINT);
		output_text(out, "/* from ");
		append_stack_frame(out->text, frame);
		output_text(out, " */");
		output_style(out, STYLE_PLAIN);
		output_end_line(out);
	}
}

static void release_entry(struct graph *graph, const char *remark)
{
	if (!graph->held.thread)
		return;
	margin_start_line(&graph->margins, graph->held, NO_DURATION);
	print_callee(graph, graph->held_function, graph->held_values);
	output_text(graph->replay.out, " {");
	end_line(graph, remark);
	if (graph->held_values)
		print_stack(graph, graph->held, graph->held_values->stack);
	graph->held.thread = NULL;
}

static void print_entry(void *view, const struct trace_thread *thread, struct call *call,
                        uint64_t time_ns)
{
	struct graph *graph = view;

	graph->active_ns[thread->id] = time_ns;
	if (graph->replay.shows_returns)
		return;
	release_entry(graph, NULL);
	graph->held = (struct margin){ thread, time_ns, call->depth - 1 };
	graph->held_function = call->function;
	graph->held_values = call->values;
	if (call->origin != CALL_ENTERED)
		release_entry(graph, call->origin == CALL_RESUMED ? "resumed" : "began earlier");
}

static const char *remark_on(struct graph *graph, const struct call *call, struct call_end end)
{
	static const char *const remarks[] = {
		[FATE_UNWOUND] = "unwound",      [FATE_VANISHED] = "ended unseen",
		[FATE_LEFT_OPEN] = "still open", [FATE_SUSPENDED] = "suspended",
		[FATE_CUT] = "still open",
	};

	const char *remark = remarks[end.fate] ?: call->is_whole ? NULL : "began earlier";

	if (G_UNLIKELY(end.waited) && call->origin == CALL_ENTERED)
		return spell_waits(graph->remark, remark, end.waited);
	return remark;
}

static void print_return(struct graph *graph, struct margin margin, const struct call *call,
                         struct call_end end)
{
	struct output *out = graph->replay.out;
	const struct trace_site *site = trace_site(graph->replay.trace, call->site);

	margin_start_line(&graph->margins, margin, NO_DURATION);
	if (site->caller == NO_FUNCTION) {
		output_text(out, "?");
	} else {
		print_name(graph, site->caller);
		output_text(out, "+");
		append_hex(out->text, site->offset);
		output_text(out, "/");
		append_hex(out->text, trace_function(graph->replay.trace, site->caller)->size);
	}
	output_text(out, " -> ");
	print_name(graph, call->function);
	print_result(graph, call);
	if (call_is_timed(call, end)) {
		output_text(out, " (");
		append_decimal(out->text, call_duration(call, end));
		output_text(out, " ns)");
	}
	end_line(graph, remark_on(graph, call, end));
}

static void print_end(void *view, const struct trace_thread *thread, struct call *call,
                      struct call_end end)
{
	struct graph *graph = view;
	struct margin margin = { thread, end.time_ns, call->depth - 1 };
	uint64_t duration_ns = call_is_timed(call, end) ? call_duration(call, end) : NO_DURATION;

	if (end.fate <= FATE_UNWOUND)
		graph->active_ns[thread->id] = end.time_ns;
	else if (last_stacks_keep(graph->last_stacks, thread, call, end,
	                          graph->active_ns[thread->id]))
		return;
	if (graph->replay.shows_returns) {
		if (end.fate <= FATE_UNWOUND)
			print_return(graph, (struct margin){ thread, end.time_ns, 0 }, call, end);
	} else if (graph->held.thread == thread && graph->held.level == margin.level) {
		margin_start_line(&graph->margins, graph->held, duration_ns);
		print_callee(graph, call->function, call->values);
		print_result(graph, call);
		output_text(graph->replay.out, ";");
		end_line(graph, remark_on(graph, call, end));
		if (G_UNLIKELY(call->values))
			print_stack(graph, graph->held, call->values->stack);
		graph->held.thread = NULL;
	} else {
		release_entry(graph, NULL);
		margin_start_line(&graph->margins, margin, duration_ns);
		output_text(graph->replay.out, "}");
		print_result(graph, call);
		end_with_comment(graph, call->function, remark_on(graph, call, end));
	}
}

static void print_loss(void *view, const struct trace_thread *thread, struct call *top,
                       uint64_t time_ns, uint64_t events)
{
	struct graph *graph = view;
	struct output *out = graph->replay.out;

	release_entry(graph, NULL);
	margin_start_line(&graph->margins, (struct margin){ thread, time_ns, top->depth },
	                  NO_DURATION);
	output_style(out, STYLE_ALERT);
	g_string_append_printf(out->text, "/* %s lost */", format_counted(events, "event").text);
	output_style(out, STYLE_PLAIN);
	output_end_line(out);
}

static void print_firing(void *view, const struct trace_thread *thread, struct call *top,
                         const struct firing *firing)
{
	struct graph *graph = view;
	struct output *out = graph->replay.out;
	uint32_t level = graph->replay.shows_returns ? 0 : top->depth;

	graph->active_ns[thread->id] = firing->time_ns;
	release_entry(graph, NULL);
	margin_start_line(&graph->margins, (struct margin){ thread, firing->time_ns, level },
	                  NO_DURATION);
	output_style(out, STYLE_NOTICE);
	append_printable(out->text, firing->type->name);
	output_style(out, STYLE_PLAIN);
	append_fields(out->text, firing->type, firing->values);
	output_end_line(out);
	print_stack(graph, (struct margin){ thread, firing->time_ns, level }, firing->stack);
}

static void print_heap(void *view, const struct trace_thread *thread, struct call *top,
                       uint64_t time_ns, const struct heap_event *event)
{
	struct graph *graph = view;
	struct output *out = graph->replay.out;

	if (!heap_event_is_shown(event))
		return;
	release_entry(graph, NULL);
	margin_start_line(&graph->margins, (struct margin){ thread, time_ns, top->depth },
	                  NO_DURATION);
	output_text(out, "/* ");
	append_heap_event(out->text, graph->replay.trace, event);
	output_text(out, " */");
	output_end_line(out);
}

bool print_call_graph(const struct replay *replay, GError **error)
{
	static const struct visitor visitor = { print_entry, print_end, print_loss, print_firing,
		                                .heap = print_heap };
	g_autofree struct names *names = names_new(replay->trace, append_printable);
	g_autofree uint64_t *active_ns = g_new0(uint64_t, replay->trace->threads->len);
	AUTO(last_stacks) last_stacks = last_stacks_new(replay->trace);
	g_autoptr(GString) remark = g_string_new(NULL);
	struct graph graph = {
		.replay = *replay,
		.margins.replay = replay,
		.names = names,
		.last_stacks = last_stacks,
		.active_ns = active_ns,
		.remark = remark,
	};

	margin_print_heading(replay);
	if (!walk_slow_calls(replay->cursor, replay->min_ns, &visitor, &graph, error))
		return false;
	release_entry(&graph, NULL);
	last_stacks_print(last_stacks, replay->out, replay->until_ns);
	return true;
}

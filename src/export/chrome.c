/*
 * chrome.c: the Trace Event JSON format. A call is a "B" and an "E" event, as "X" events of equal
 * times would lose their nesting. Times count from the trace's start, to fit in a double.
 */
#include <inttypes.h>

#include "base/escape.h"
#include "base/units.h"
#include "export/fit.h"
#include "export/timeline.h"
#include "present/call_fields.h"
#include "present/names.h"

enum {
	HEAD_SIZE = 80,
	MAX_EVENT_SIZE = HEAD_SIZE + 32, /* but for its name */
};

struct chrome {
	struct timeline timeline;
	struct trace *trace;
	struct output *out;
	struct names *names;
	bool *is_described; /* by thread */

	/* An event up to its time's decimal point, which many in a row share. */
	char head[HEAD_SIZE];
	size_t head_size, thread_size;
	const struct trace_thread *thread;
	uint64_t microsecond_ns;
};

static void put_name(GString *out, const struct trace_thread *thread, const char *what,
                     const char *name)
{
	g_string_append_printf(
		out, ",\n{\"ph\":\"M\",\"pid\":%u,\"tid\":%u,\"name\":\"%s\",\"args\":{\"name\":",
		thread->pid, thread->tid, what);
	append_json_string(out, name);
	g_string_append(out, "}}");
}

static void change_thread(struct chrome *chrome, const struct trace_thread *thread)
{
	if (!chrome->is_described[thread->id]) {
		put_name(chrome->out->text, thread, "process_name",
		         trace_process(chrome->trace, thread->process)->path);
		put_name(chrome->out->text, thread, "thread_name", thread->name);
		chrome->is_described[thread->id] = true;
	}
	chrome->thread = thread;
	chrome->thread_size =
		g_snprintf(chrome->head, HEAD_SIZE,
	                   ",\n{\"pid\":%u,\"tid\":%u,\"ts\":", thread->pid, thread->tid);
}

static void renew_head(struct chrome *chrome, const struct trace_thread *thread, uint64_t time_ns)
{
	uint64_t microseconds = (time_ns - MIN(time_ns, chrome->trace->start_ns)) / 1000;

	if (thread != chrome->thread)
		change_thread(chrome, thread);
	chrome->microsecond_ns = MIN(time_ns, chrome->trace->start_ns) + microseconds * 1000;
	chrome->head_size =
		put_decimal(chrome->head + chrome->thread_size, microseconds) - chrome->head;
}

/* Leaves room for a name of `name_size` bytes. */
ALWAYS_INLINE char *begin_event(struct chrome *chrome, const struct trace_thread *thread,
                                uint64_t time_ns, char phase, size_t name_size)
{
	if (thread != chrome->thread || time_ns - chrome->microsecond_ns >= 1000)
		renew_head(chrome, thread, time_ns);

	char *at = memcpy(text_reserve(chrome->out->text, MAX_EVENT_SIZE + name_size), chrome->head,
	                  HEAD_SIZE);

	at = put_three_digits(at + chrome->head_size, '.', time_ns - chrome->microsecond_ns);
	at = stpcpy(at, ",\"ph\":\"?\"");
	at[-2] = phase;
	return at;
}

/* `how` may be NULL. */
ALWAYS_INLINE void end_event(struct chrome *chrome, char *at, const char *key, const char *how)
{
	if (G_UNLIKELY(how)) {
		bool has_arguments = at[-1] == '}';

		text_commit(chrome->out->text, at - has_arguments);
		g_string_append_printf(chrome->out->text, ",%s\"%s\":\"%s\"}",
		                       has_arguments ? "" : "\"args\":{", key, how);
		at = text_reserve(chrome->out->text, 1);
	}
	*at++ = '}';
	timeline_commit(&chrome->timeline, at);
}

static char *put_fields(struct chrome *chrome, char *at, const struct call_fields *fields,
                        uint32_t stack)
{
	GString *out = chrome->out->text;

	if (!fields->type && !stack)
		return at;
	text_commit(out, at);
	append_fields_and_stack(g_string_append(out, ",\"args\":"), chrome->trace, fields->type,
	                        fields->values, stack);
	return text_reserve(out, 1);
}

static void put_entry(void *format, const struct trace_thread *thread, struct call *call,
                      uint64_t time_ns)
{
	struct chrome *chrome = format;
	struct name name = names_get(chrome->names, call->function);
	char *at = stpcpy(begin_event(chrome, thread, time_ns, 'B', name.size), ",\"name\":");

	at = mempcpy(at, name.text, name.size);
	if (G_UNLIKELY(call->values))
		at = put_fields(chrome, at, &call->values->arguments, call->values->stack);
	end_event(chrome, at, "start", call->origin == CALL_ENTERED ? NULL : odd_origin(call));
}

static void put_end(void *format, const struct trace_thread *thread, struct call *call,
                    struct call_end end)
{
	char *at = begin_event(format, thread, end.time_ns, 'E', 0);

	if (G_UNLIKELY(call->values))
		at = put_fields(format, at, &call->values->result, 0);
	end_event(format, at, "end", end.fate == FATE_RETURNED ? NULL : odd_fate(end.fate));
}

static void put_firing(void *format, const struct trace_thread *thread,
                       G_GNUC_UNUSED struct call *top, const struct firing *firing)
{
	static const char phases[UINT8_MAX + 1] = { [PWIRE_KIND_SPAN_BEGIN] = 'b',
		                                    [PWIRE_KIND_SPAN_END] = 'e',
		                                    [PWIRE_KIND_COUNTER] = 'C' };
	const struct event_type *type = firing->type;
	struct chrome *chrome = format;
	GString *out = chrome->out->text;
	char phase = phases[type->kind] ?: 'i';

	text_commit(out, begin_event(chrome, thread, firing->time_ns, phase, 0));
	if (phase == 'i') {
		g_string_append(out, ",\"s\":\"t\"");
	} else if (phase != 'C') {
		/* Those of one category and id nest. */
		g_string_append_printf(out, ",\"id\":%u,\"cat\":", thread->id + 1);
		append_json_string(out, type->name);
	}
	append_json_string(g_string_append(out, ",\"name\":"), type->name);
	/* A counter's every argument would be a series. */
	append_fields_and_stack(g_string_append(out, ",\"args\":"), chrome->trace, type,
	                        firing->values, phase == 'C' ? 0 : firing->stack);
	end_event(chrome, text_reserve(out, 1), NULL, NULL);
}

bool export_chrome(struct export *job, GError **error)
{
	static const struct viewer viewer = { "a viewer of JSON", 512 << 20, 128, true,
		                              ", and --to perfetto holds 20 times as much" };
	g_autofree struct names *names = names_new(job->trace, append_json_string);
	g_autofree bool *is_described = g_new0(bool, timeline_threads(job->trace));
	struct chrome chrome = {
		.timeline = { job, put_entry, put_end, put_firing, false, NULL },
		.trace = job->trace,
		.out = job->out,
		.names = names,
		.is_described = is_described,
	};

	check_fit(job, &viewer);
	g_string_append_printf(
		job->out->text,
		"{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":0,\"tid\":0,"
		"\"name\":\"probewire\",\"args\":{\"start_ns\":\"%" PRIu64 "\"}}",
		job->trace->start_ns);
	if (!timeline_walk(&chrome.timeline, error))
		return false;
	output_text(job->out, "\n]}\n");
	return true;
}

#include "export/timeline.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/slow_calls.h"
#include "base/escape.h"

static void mark_loss(void *format, const struct trace_thread *thread, struct call *top,
                      uint64_t time_ns, uint64_t events)
{
	const struct timeline *timeline = format;
	const struct mark_field count = { "count", MARK_UNSIGNED, .number = events };

	timeline->mark(format, &(struct mark){ MARK_INSTANT, "probewire:lost", thread, time_ns,
	                                       top->depth, &count, 1 });
}

static void skip_entry(G_GNUC_UNUSED void *format, G_GNUC_UNUSED const struct trace_thread *thread,
                       G_GNUC_UNUSED struct call *call, G_GNUC_UNUSED uint64_t time_ns)
{
}

bool timeline_walk(struct timeline *timeline, GError **error)
{
	struct export *job = timeline->job;
	const struct visitor visitor = {
		.enter = timeline->enter ?: skip_entry,
		.leave = timeline->leave,
		.lose = mark_loss,
	};
	AUTO(cursor) cursor = cursor_new(job->trace, &job->selection);

	timeline->cursor = cursor;

	bool has_walked = walk_slow_calls(cursor, job->min_ns, &visitor, timeline, error);

	timeline->cursor = NULL;
	job->lost_events = cursor_lost_events(cursor);
	return has_walked;
}

void timeline_flush(struct timeline *timeline)
{
	output_flush(timeline->job->out);
	if (timeline->job->out->error && timeline->cursor)
		cursor_stop(timeline->cursor);
}

static void append_value(GString *out, const struct mark_field *field)
{
	char real[G_ASCII_DTOSTR_BUF_SIZE];

	switch (field->type) {
	case MARK_SIGNED:
		g_string_append_printf(out, "%" PRId64, (int64_t)field->number);
		break;
	case MARK_UNSIGNED:
		g_string_append_printf(out, "%" PRIu64, field->number);
		break;
	case MARK_ADDRESS:
		g_string_append_printf(out, "\"0x%" PRIx64 "\"", field->number);
		break;
	case MARK_REAL:
		g_string_append_printf(out, isfinite(field->real) ? "%s" : "\"%s\"",
		                       g_ascii_dtostr(real, sizeof(real), field->real));
		break;
	case MARK_TEXT:
		append_json_string(out, field->text);
	}
}

void append_mark_fields(GString *out, const struct mark *mark)
{
	g_string_append_c(out, '{');
	for (size_t i = 0; i < mark->field_count; i++) {
		if (i > 0)
			g_string_append_c(out, ',');
		append_json_string(out, mark->fields[i].name);
		append_value(g_string_append_c(out, ':'), &mark->fields[i]);
	}
	g_string_append_c(out, '}');
}

const char *odd_origin(const struct call *call)
{
	static const char *const origins[] = {
		[CALL_RESUMED] = "resumed", [CALL_ONGOING] = "ongoing"
	};

	return origins[call->origin];
}

const char *odd_fate(enum call_fate fate)
{
	static const char *const fates[] = {
		[FATE_UNWOUND] = "unwind",    [FATE_VANISHED] = "unseen", [FATE_LEFT_OPEN] = "open",
		[FATE_SUSPENDED] = "suspend", [FATE_CUT] = "cut",
	};

	return fates[fate];
}

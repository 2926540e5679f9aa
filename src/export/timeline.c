#include "export/timeline.h"

#include "analysis/slow_calls.h"
#include "export/heap_events.h"

static void fire_loss(void *format, const struct trace_thread *thread, struct call *top,
                      uint64_t time_ns, uint64_t events)
{
	static const struct event_type loss = {
		.kind = PWIRE_KIND_TRACEPOINT,
		.name = "probewire:lost",
		.field_count = 1,
		.fields = { { .name = "count", .type = PWIRE_TYPE_UNSIGNED } },
	};
	const struct timeline *timeline = format;

	timeline->fire(format, thread, top,
	               &(struct firing){ .type = &loss,
	                                 .time_ns = time_ns,
	                                 .values = { { .word = events } } });
}

/* clang-format off */
#define WAIT_SPAN(label) { { .kind = PWIRE_KIND_SPAN_BEGIN, .name = (label) }, \
	                   { .kind = PWIRE_KIND_SPAN_END, .name = (label) } }
/* clang-format on */

static void fire_wait(void *format, const struct trace_thread *thread, struct call *top,
                      const struct wait *wait)
{
	static const struct event_type spans[][2] = {
		[STATE_BLOCKED] = WAIT_SPAN(BLOCKED_NAME),
		[STATE_PREEMPTED] = WAIT_SPAN(PREEMPTED_NAME),
		[STATE_UNKNOWN] = WAIT_SPAN(UNKNOWN_STATE_NAME),
	};
	const struct timeline *timeline = format;

	timeline->fire(
		format, thread, top,
		&(struct firing){ .type = &spans[wait->state][0], .time_ns = wait->start_ns });
	timeline->fire(format, thread, top,
	               &(struct firing){ .type = &spans[wait->state][1], .time_ns = wait->end_ns });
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
		.lose = fire_loss,
		.fire = timeline->fire,
		.heap = timeline->shows_allocations ? fire_heap_event : NULL,
		.wait = fire_wait,
	};
	bool has_heap = job->trace->heap.is_traced && job->trace->threads->len > 0;

	if (has_heap && !timeline->shows_allocations && !fire_heap_size(timeline, error))
		return false;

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

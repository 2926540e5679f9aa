#include "export/heap_events.h"

#include "analysis/heap/sites.h"
#include "export/heap.h"
#include "present/heap/frames.h"

struct point {
	uint64_t time_ns, bytes;
};

/* Of each short step of time, only the highest point and the last are fired. */
struct gauge {
	struct timeline *timeline;
	struct trace_thread thread;
	uint64_t start_ns, step_ns, step_end_ns;
	struct point most, last;
};

static void fire_point(struct gauge *gauge, struct point point)
{
	static const struct event_type size = {
		.kind = PWIRE_KIND_COUNTER,
		.name = "heap size",
		.field_count = 1,
		.fields = { { .name = "bytes", .type = PWIRE_TYPE_SIGNED } },
	};
	struct firing firing = { .type = &size,
		                 .time_ns = point.time_ns,
		                 .values = { { .word = point.bytes } } };

	gauge->timeline->fire(gauge->timeline, &gauge->thread, &(struct call){ 0 }, &firing);
}

static void end_step(struct gauge *gauge)
{
	if (gauge->most.bytes > gauge->last.bytes)
		fire_point(gauge, gauge->most);
	fire_point(gauge, gauge->last);
}

static void take_change(void *data, const struct heap_change *change)
{
	struct gauge *gauge = data;
	struct point point = { MAX(change->time_ns, gauge->start_ns), change->live_bytes };

	if (point.time_ns >= gauge->step_end_ns) {
		end_step(gauge);
		gauge->step_end_ns = point.time_ns + gauge->step_ns;
		gauge->most = point;
	} else if (point.bytes > gauge->most.bytes || change->time_ns < gauge->start_ns) {
		gauge->most = point;
	}
	gauge->last = point;
}

bool fire_heap_size(struct timeline *timeline, GError **error)
{
	struct export *job = timeline->job;
	struct period period = export_period(job);
	struct gauge gauge = {
		.timeline = timeline,
		.thread = *trace_thread(job->trace, 0),
		.start_ns = period.start_ns,
		.step_ns = (period.end_ns - period.start_ns) / HEAP_SIZE_STEPS + 1,
		.step_end_ns = period.start_ns + 1,
		.last = { period.start_ns, 0 },
	};

	gauge.thread.id = job->trace->threads->len;

	AUTO(heap_summary) summary = export_heap_summary(job, take_change, &gauge, error);

	end_step(&gauge);
	return summary;
}

/* One for each call's name, with sizes or without. They last as long as the process. */
static const struct event_type *type_of(const struct heap_event *event)
{
	static struct event_type *types[HEAP_OPS][HEAP_FAMILIES];
	struct event_type **type = &types[event->op][event->family];

	if (*type)
		return *type;
	*type = event_type_new(PWIRE_KIND_TRACEPOINT, heap_call_name(event));
	event_type_add_field(*type, PWIRE_TYPE_STRING, "function", "");
	event_type_add_field(*type, PWIRE_TYPE_POINTER, "address", "");
	if (event->op == HEAP_ALLOCATE || event->op == HEAP_RESIZED) {
		event_type_add_field(*type, PWIRE_TYPE_UNSIGNED, "requested_bytes", "");
		event_type_add_field(*type, PWIRE_TYPE_UNSIGNED, "allocated_bytes", "");
	}
	if (event->op == HEAP_ALLOCATE && heap_family_is_kernel(event->family))
		event_type_add_field(*type, PWIRE_TYPE_STRING, "gfp_flags", "");
	return *type;
}

void fire_heap_event(void *format, const struct trace_thread *thread, struct call *top,
                     uint64_t time_ns, const struct heap_event *event)
{
	const struct timeline *timeline = format;

	if (!heap_event_is_shown(event))
		return;

	const char *function = heap_site_of(timeline->job->trace, event->stack).function->name;
	const char *gfp = heap_event_gfp(timeline->job->trace, event) ?: "";
	struct firing firing = {
		.type = type_of(event),
		.time_ns = time_ns,
		.values = {
			{ strlen(function) << FIELD_SIZE_SHIFT, (const uint8_t *)function },
			{ .word = event->block.address },
			{ .word = event->block.requested },
			{ .word = event->block.allocated },
			{ strlen(gfp) << FIELD_SIZE_SHIFT, (const uint8_t *)gfp },
		},
	};

	timeline->fire(format, thread, top, &firing);
}

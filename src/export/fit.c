#include "export/fit.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/message.h"
#include "base/slots.h"
#include "base/units.h"
#include "export/timeline.h"
#include "present/call_fields.h"
#include "present/names.h"

enum {
	DURATION_BITS = 1,
	DURATION_SLOTS = 128,
	PERIODS = 4096,
	GUESSED_NAME_BYTES = 200, /* these two are generous averages */
	GUESSED_EVENT_BYTES = 1000,
	FIELD_BYTES = 8, /* beyond what it takes in JSON, at most */
};

/* The size of the output, by the duration of the calls and by when they began. */
struct survey {
	const struct viewer *viewer;
	struct names *names;
	GString *fields;
	uint64_t min_ns, since_ns;
	unsigned period_shift;
	uint64_t by_duration[DURATION_SLOTS], by_period[PERIODS], total;
};

ALWAYS_INLINE void add_bytes(struct survey *survey, uint64_t start_ns, uint64_t duration,
                             uint64_t bytes)
{
	uint64_t period = (start_ns - MIN(start_ns, survey->since_ns)) >> survey->period_shift;

	survey->by_duration[slot_of(duration, DURATION_BITS)] += bytes;
	survey->by_period[MIN(period, PERIODS - 1)] += bytes;
	survey->total += bytes;
}

ALWAYS_INLINE void clear_tag(G_GNUC_UNUSED void *view,
                             G_GNUC_UNUSED const struct trace_thread *thread, struct call *call,
                             G_GNUC_UNUSED uint64_t time_ns)
{
	call->tag = false;
}

static void weigh_firing(void *view, G_GNUC_UNUSED const struct trace_thread *thread,
                         struct call *top, const struct firing *firing)
{
	struct survey *survey = view;
	const struct event_type *type = firing->type;

	top->tag = true;
	append_fields_and_stack(g_string_truncate(survey->fields, 0), survey->names->trace, type,
	                        firing->values, firing->stack);
	add_bytes(survey, firing->time_ns, UINT64_MAX,
	          survey->viewer->call_bytes + 2 * strlen(type->name) + survey->fields->len +
	                  FIELD_BYTES * type->field_count);
}

static uint64_t wait_bytes(const struct viewer *viewer, enum run_state state)
{
	return 2 * (viewer->call_bytes + 2 * strlen(wait_name(state)));
}

static void weigh_wait(void *view, G_GNUC_UNUSED const struct trace_thread *thread,
                       G_GNUC_UNUSED struct call *top, const struct wait *wait)
{
	struct survey *survey = view;
	uint64_t ns = wait->end_ns - wait->start_ns;

	if (ns >= survey->min_ns)
		add_bytes(survey, wait->start_ns, ns, wait_bytes(survey->viewer, wait->state));
}

static uint64_t weigh_values(struct survey *survey, const struct call *call)
{
	const struct event_type *arguments = call->values->arguments.type;
	const struct event_type *result = call->values->result.type;

	append_call_json(g_string_truncate(survey->fields, 0), survey->names->trace, call->values);
	return survey->fields->len + names_get(survey->names, call->function).size +
	       FIELD_BYTES * (2 + (arguments ? arguments->field_count : 0) +
	                      (result ? result->field_count : 0));
}

ALWAYS_INLINE void weigh_call(void *view, G_GNUC_UNUSED const struct trace_thread *thread,
                              struct call *call, struct call_end end)
{
	struct survey *survey = view;
	/* No --min-time hides a call that holds an event, or whose start or end is out of sight. */
	bool stays = call->tag || call->origin != CALL_ENTERED || end.fate > FATE_VANISHED;
	uint64_t bytes = survey->viewer->call_bytes;

	if (survey->viewer->repeats_names)
		bytes += names_get(survey->names, call->function).size;
	if (G_UNLIKELY(call->values))
		bytes += weigh_values(survey, call);
	call[-1].tag |= stays;
	if (stays || end.stint_ns >= survey->min_ns)
		add_bytes(survey, call->entered_ns, stays ? UINT64_MAX : end.stint_ns, bytes);
}

static uint64_t guess_event_bytes(const struct trace *trace, const struct viewer *viewer)
{
	uint64_t call_bytes = viewer->call_bytes + viewer->repeats_names * GUESSED_NAME_BYTES;

	if (trace->event_types->len || (trace->heap.stacks->len && !trace->heap.is_traced))
		return GUESSED_EVENT_BYTES;
	return MAX(call_bytes, trace->has_waits ? wait_bytes(viewer, STATE_PREEMPTED) : 0);
}

/* From the index alone, so that a small export reads the trace only once. */
static bool plainly_fits(const struct export *job, const struct viewer *viewer, uint64_t limit)
{
	const struct trace *trace = job->trace;
	uint64_t since_ns = job->selection.since_ns, events = 0;
	g_autofree uint32_t *straddling = g_new0(uint32_t, trace->threads->len);

	for (size_t i = 0; i < trace->blocks->len; i++) {
		const struct block_place *place =
			&g_array_index(trace->blocks, struct block_place, i);

		if (place->start_ns <= since_ns)
			straddling[place->thread] = place->events;
		else if (place->start_ns < job->selection.until_ns)
			events += place->events;
	}
	for (size_t id = 0; id < trace->threads->len; id++)
		events += straddling[id];
	return events * guess_event_bytes(trace, viewer) <= limit;
}

static void advise(const struct export *job, const struct survey *survey, uint64_t limit)
{
	g_autoptr(GString) advice = g_string_new(NULL);
	uint64_t bytes = 0;
	unsigned slot = DURATION_SLOTS, period = 0;

	while ((bytes += survey->by_duration[slot - 1]) <= limit)
		slot--;
	if (slot < DURATION_SLOTS)
		g_string_append_printf(advice, "--min-time %" PRIu64 "ns, or with ",
		                       slot_floor(slot, DURATION_BITS));
	for (bytes = 0; (bytes += survey->by_period[period]) <= limit;)
		period++;
	if (period > 0)
		g_string_append_printf(advice, "--until %" PRIu64 "ns",
		                       survey->since_ns - job->trace->start_ns +
		                               ((uint64_t)period << survey->period_shift));
	else
		g_string_append(advice, "a short enough time from --since to --until");
	say("this export may take %s, and %s opens about %s; it fits with %s. --thread, --depth "
	    "and --under narrow it too%s",
	    format_size(survey->total).text, survey->viewer->name, format_size(limit).text,
	    advice->str, survey->viewer->alternative);
}

void check_fit(const struct export *job, const struct viewer *viewer)
{
	static const struct visitor visitor = {
		.enter = clear_tag, .leave = weigh_call, .fire = weigh_firing, .wait = weigh_wait
	};
	uint64_t limit = job->viewer_bytes ?: viewer->max_bytes;

	if (plainly_fits(job, viewer, limit))
		return;

	AUTO(cursor) cursor = cursor_new(job->trace, &job->selection);
	g_autofree struct names *names = names_new(job->trace, append_json_string);
	g_autofree struct survey *survey = g_new0(struct survey, 1);
	g_autoptr(GString) fields = g_string_new(NULL);
	struct period period = export_period(job);

	survey->viewer = viewer;
	survey->names = names;
	survey->fields = fields;
	survey->min_ns = job->min_ns;
	survey->since_ns = period.start_ns;
	survey->period_shift = g_bit_storage((period.end_ns - period.start_ns) / PERIODS);
	if (job->trace->heap.is_traced)
		add_bytes(survey, 0, UINT64_MAX, 2 * HEAP_SIZE_STEPS * viewer->call_bytes);
	if (cursor_walk(cursor, &visitor, survey, NULL) && survey->total > limit)
		advise(job, survey, limit);
}

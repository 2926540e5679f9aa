#include "record/flight/watch.h"

#include "record/flight/flight.h"

static uint64_t just_before(const struct scribe *scribe, const struct frame *frame)
{
	return timebase_ns(&scribe->recording->timebase, frame->time) - TIME_MARGIN_NS;
}

void watch_block(const struct scribe *scribe)
{
	const struct recording *recording = scribe->recording;
	const struct frame *frame = scribe->stack.frames;

	while (frame <= scribe->stack.top &&
	       (frame->flags & FRAME_HIDDEN ||
	        !catalog_site(recording->catalog, frame->word)->slow_ns))
		frame++;
	history_watch(recording->history, scribe->thread,
	              frame <= scribe->stack.top ? just_before(scribe, frame) : 0);
}

/* Those whose events are in the trace. */
static uint64_t probes_so_far(const struct scribe *scribe)
{
	return scribe->flushed_probes + (scribe->encoder ? encoder_probes(scribe->encoder) : 0);
}

void watch_begin(const struct scribe *scribe, struct frame *frame)
{
	frame->probes_before = probes_so_far(scribe);
}

uint64_t watch_duration_ns(const struct scribe *scribe, uint64_t time)
{
	const struct frame *frame = scribe->stack.top;
	uint64_t probes = probes_so_far(scribe) - frame->probes_before;
	uint64_t start = frame->time + scribe_own_ticks(scribe, frame, probes - MIN(probes, 1));

	return MAX(timebase_span_ns(&scribe->recording->timebase, time - MIN(start, time)), 1);
}

/* It goes by the duration that a report will show, so the tracer's own time triggers nothing. */
void watch_end(const struct scribe *scribe, const struct site *site, enum op how, uint64_t time)
{
	const struct recording *recording = scribe->recording;
	const struct timebase *timebase = &recording->timebase;
	const struct frame *frame = scribe->stack.top;

	if (how == OP_VANISH || how == OP_SUSPEND)
		return;

	uint64_t ns = watch_duration_ns(scribe, time);

	flight_hear_duration(recording->flight, ns);
	if (ns < site->slow_ns)
		return;

	struct cause cause = {
		.kind = CAUSE_SLOW_CALL,
		.ns = timebase_ns(timebase, time),
		.task = scribe->tid,
		.function = site->family,
		.start_ns = timebase_ns(timebase, frame->time),
		.duration_ns = ns,
		.has_returned = how != OP_LEFT_OPEN,
	};

	if (flight_hear(recording->flight, &cause))
		history_hold(recording->history, scribe->thread, just_before(scribe, frame));
}

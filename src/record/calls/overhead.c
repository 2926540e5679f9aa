#include "record/calls/overhead.h"

/* Accounts for the tracer's own time between the last event written and one at `time`. */
static void put_own_time(struct scribe *scribe, struct overhead total, uint64_t time)
{
	struct overhead *done = &scribe->overhead_written;

	if (total.paused_ticks > done->paused_ticks) {
		uint64_t ticks = MIN(total.paused_ticks - done->paused_ticks,
		                     MAX(time, scribe->written) - scribe->written);

		scribe_put_with(scribe, OP_PAUSE, scribe->written + ticks, ticks);
		done->paused_ticks = total.paused_ticks;
	}
	if (total.filtered_probes > done->filtered_probes) {
		scribe_put_with(scribe, OP_FILTERED, time,
		                total.filtered_probes - done->filtered_probes);
		done->filtered_probes = total.filtered_probes;
	}
}

static uint64_t part_way(uint64_t from, uint64_t to, double share)
{
	return to > from ? from + (uint64_t)((to - from) * share) : from;
}

/* The tracer's own time has no exact place, so it is spread over the time that the thread ran. */
static void put_waits(struct scribe *scribe, struct overhead total, uint64_t time)
{
	struct schedule *schedule = &scribe->waits->schedule;
	const struct overhead *done = &scribe->overhead_written;
	uint64_t running = 0;

	for (uint64_t start = scribe->written, end; start < time; start = end) {
		enum run_state state = schedule_at(schedule, start, &end);

		if (state == STATE_RUNNING ||
		    (state == STATE_UNKNOWN &&
		     time - scribe->written <= scribe->waits->shortest_wait))
			continue;

		uint64_t ran = start - scribe->written;

		if (ran) {
			running = running ?: ran + schedule_running(schedule, start, time);

			double share = (double)ran / running;
			struct overhead part = {
				part_way(done->paused_ticks, total.paused_ticks, share),
				part_way(done->filtered_probes, total.filtered_probes, share),
			};

			put_own_time(scribe, part, start);
			running -= MIN(ran, running);
		}
		if (scribe->written < start)
			scribe_put_with(scribe, OP_WAIT, start, STATE_RUNNING);
		scribe_put_with(scribe, OP_WAIT, MIN(end, time), state);
	}
}

void overhead_write(struct scribe *scribe, struct overhead total, uint64_t time)
{
	if (scribe->waits)
		put_waits(scribe, total, time);
	put_own_time(scribe, total, time);
}

#include "record/drain.h"

#include <limits.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "record/flight/flight.h"
#include "record/kernel/source.h"

enum {
	SWEEP_NS = 100 * 1000 * 1000,
	HELD_RETRY_NS = 200 * 1000,
	LANES_PER_SWEEP = 128,
	MAX_STUCK_SWEEPS = 20,
	/* One with nothing to read, then one for an event that was under way as the lanes were
	 * armed. */
	QUIET_SWEEPS_TO_SLEEP = 2,
};

struct pace {
	uint64_t next_sweep;
	size_t new_lanes;
	unsigned quiet_sweeps, stuck_sweeps;
	uint32_t spare_chunks;
};

static bool take_activity(struct roster *roster)
{
	bool active = false;

	for (size_t i = 0; i < roster->streams->len; i++) {
		struct stream *stream = roster->streams->pdata[i];

		active |= stream->was_active || stream->is_held;
		stream->was_active = false;
	}
	return active;
}

static void after_sweep(struct roster *roster, struct pace *pace, bool was_starved)
{
	struct memory *memory = &roster->recording->memory;
	bool active = take_activity(roster);

	pace->next_sweep = monotonic_ns() + SWEEP_NS;
	pace->new_lanes = 0;
	pace->quiet_sweeps =
		active || was_starved || !memory->shared->idle ? 0 : pace->quiet_sweeps + 1;
	if (!active && !was_starved && pace->quiet_sweeps == 0) {
		memory->shared->idle = 1;
		for (size_t i = 0; i < roster->streams->len; i++)
			stream_arm(roster->streams->pdata[i]);
		pace->quiet_sweeps = 1;
	}

	/* Writers wait, yet there is nothing to read: chunks were lost with threads that were
	 * killed. */
	pace->stuck_sweeps = was_starved && !active ? pace->stuck_sweeps + 1 : 0;
	if (pace->stuck_sweeps > 1)
		pace->spare_chunks += memory->budget;
	if (pace->stuck_sweeps > MAX_STUCK_SWEEPS && roster->streams->len < MAX_LANES)
		roster->recording->scribbled = true;
}

static enum end_reason reason_to_stop(const struct rounds *rounds)
{
	struct recording *recording = rounds->roster.recording;

	if (recording->scribbled)
		return END_SCRIBBLED;
	return trace_writer_totals(recording->writer).stopped
	               ?: rounds->until > rounds->roster.deadline ? END_DURATION
	                                                          : END_FINISHED;
}

/* 0 for no limit: an idle program makes no wake-ups. */
static uint64_t time_to_sleep(const struct rounds *rounds, const struct pace *pace, bool has_held)
{
	struct recording *recording = rounds->roster.recording;
	uint64_t now = monotonic_ns(), wake = pace->next_sweep;

	if (has_held)
		return HELD_RETRY_NS;
	if (pace->quiet_sweeps >= QUIET_SWEEPS_TO_SLEEP && recording->memory.shared->idle)
		wake = UINT64_MAX;
	if (recording->kernel)
		wake = MIN(wake, now + kernel_source_patience(recording->kernel));
	if (rounds->roster.deadline != UINT64_MAX)
		wake = MIN(wake, timebase_ns(&recording->timebase, rounds->roster.deadline));
	return wake == UINT64_MAX ? 0 : MAX(wake, now + HELD_RETRY_NS) - now;
}

static struct round_result run_round(struct rounds *rounds, enum round_kind kind)
{
	struct flight *flight = rounds->roster.recording->flight;

	if (!flight)
		return rounds_run(rounds, kind);

	struct round_result result =
		rounds_run(rounds, flight_begin_round(flight) ? ROUND_SNAPSHOT : kind);

	flight_end_round(flight, rounds);
	return result;
}

/* Apart from the sweeps that set the pace, which count on the time between them. */
static void flush_if_asked(struct drain *drain)
{
	if (drain->flushes_done == drain->flushes_asked)
		return;
	if (!drain->has_ended)
		rounds_run(&drain->rounds, ROUND_SWEEP);
	bell_ring(&drain->flushes_done, 1);
}

static void *run(void *data)
{
	struct drain *drain = data;
	struct roster *roster = &drain->rounds.roster;
	struct memory *memory = &roster->recording->memory;
	struct shared *shared = memory->shared;
	struct pace pace = { .next_sweep = monotonic_ns() + SWEEP_NS };

	for (bool was_starved = false;;) {
		uint32_t rung = shared->drain_bell;

		if (drain->must_stop)
			return NULL;
		flush_if_asked(drain);

		bool sweeps =
			monotonic_ns() >= pace.next_sweep || pace.new_lanes >= LANES_PER_SWEEP;
		shared->backlog = 0;
		was_starved |= shared->starved;

		struct round_result result =
			run_round(&drain->rounds, sweeps ? ROUND_SWEEP : ROUND_QUICK);
		pace.new_lanes += result.new_lanes;
		if (sweeps) {
			after_sweep(roster, &pace, was_starved);
			was_starved = false;
		}
		memory->bulletin->chunk_limit =
			MIN(memory->budget + pace.spare_chunks + roster->streams->len,
		            memory->bulletin->chunk_count);
		memory_wake_writers(memory);

		drain->reason = reason_to_stop(&drain->rounds);
		if (drain->reason != END_FINISHED)
			break;
		if (pace.new_lanes < LANES_PER_SWEEP)
			bell_wait(&shared->drain_bell, rung,
			          time_to_sleep(&drain->rounds, &pace, result.has_held));
	}
	if (roster->recording->flight)
		flight_land(roster->recording->flight);
	drain->has_ended = true;
	flush_if_asked(drain);
	eventfd_write(drain->done, 1);
	return NULL;
}

void drain_start(struct drain *drain, struct recording *recording)
{
	*drain = (struct drain){ .done = eventfd(0, EFD_CLOEXEC) };
	rounds_init(&drain->rounds, recording);
	drain->thread = g_thread_new("drain", run, drain);
}

void drain_flush(struct drain *drain)
{
	uint32_t asked = ++drain->flushes_asked;

	bell_ring(&drain->rounds.roster.recording->memory.shared->drain_bell, 1);
	while (drain->flushes_done != asked && !drain->has_ended)
		bell_wait(&drain->flushes_done, asked - 1, 0);
}

void drain_stop(struct drain *drain, enum end_reason reason)
{
	struct rounds *rounds = &drain->rounds;
	struct recording *recording = rounds->roster.recording;
	struct memory *memory = &recording->memory;

	drain->must_stop = true;
	bell_ring(&memory->shared->drain_bell, INT_MAX);
	g_thread_join(drain->thread);
	rounds_run(rounds, ROUND_LAST);

	/* If probewire was killed together with the program, nothing is missing. */
	if (reason == END_KILLED && !roster_has_running(&rounds->roster)) {
		reason = END_FINISHED;
		rounds_run(rounds, ROUND_LAST);
	}
	/* The program may have ended after the deadline, but before a round came to see that. */
	if (reason == END_FINISHED && rounds->until > rounds->roster.deadline)
		reason = END_DURATION;
	drain->reason = drain->reason ?: recording->scribbled ? END_SCRIBBLED : reason;

	memory->bulletin->stopped = 1;
	bell_ring(&memory->bulletin->freed, INT_MAX);
	for (size_t i = 0; i < rounds->roster.streams->len; i++)
		stream_arm(rounds->roster.streams->pdata[i]);
	roster_finish(&rounds->roster, recording->scribbled ? 0 : rounds_reach(rounds));
	if (recording->kernel)
		kernel_source_finish(recording->kernel, rounds_reach(rounds));
	if (!recording->scribbled)
		recording->lost += memory->shared->lost;
}

void drain_clear(struct drain *drain)
{
	rounds_clear(&drain->rounds);
	close(drain->done);
}

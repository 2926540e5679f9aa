#include "record/round.h"

#include "base/compare.h"
#include "base/lock.h"
#include "record/kernel/source.h"

void rounds_init(struct rounds *rounds, struct recording *recording)
{
	*rounds = (struct rounds){ .jobs = g_ptr_array_new() };
	roster_init(&rounds->roster, recording);
}

void rounds_clear(struct rounds *rounds)
{
	if (rounds->workers)
		g_thread_pool_free(rounds->workers, false, true);
	g_ptr_array_unref(rounds->jobs);
	roster_clear(&rounds->roster);
}

static void do_jobs(struct rounds *rounds)
{
	for (size_t job; (job = rounds->next_job++) < rounds->jobs->len;) {
		struct stream *stream = rounds->jobs->pdata[job];

		stream_read(stream, rounds->until, rounds->cutoff);
		if (!stream->is_held)
			stream_flush(stream);
	}
}

static void work(void *data, void *unused)
{
	struct rounds *rounds = data;

	(void)unused;
	do_jobs(rounds);

	LOCKED(&rounds->lock);
	if (--rounds->busy_workers == 0)
		g_cond_signal(&rounds->done);
}

/* Reads each job's stream until it ends or is held. This thread is one of the workers. */
static void read_in_parallel(struct rounds *rounds, size_t full_streams)
{
	size_t helpers = full_streams > 1 ? MIN(full_streams, g_get_num_processors()) - 1 : 0;

	if (helpers && !rounds->workers)
		rounds->workers = g_thread_pool_new(work, NULL, -1, false, NULL);
	rounds->next_job = 0;
	rounds->busy_workers = helpers;
	for (size_t i = 0; i < helpers; i++)
		g_thread_pool_push(rounds->workers, rounds, NULL);
	do_jobs(rounds);

	LOCKED(&rounds->lock);
	while (rounds->busy_workers)
		g_cond_wait(&rounds->done, &rounds->lock);
}

static struct stream *earliest_held(const struct image *image)
{
	struct stream *earliest = NULL;

	for (size_t i = 0; i < image->streams->len; i++) {
		struct stream *stream = image->streams->pdata[i];

		if (stream->is_held && (!earliest || stream->held.time < earliest->held.time))
			earliest = stream;
	}
	return earliest;
}

/*
 * Takes a process's held events in order of time. Only what happened before the round began is
 * sure to be in every lane, so later ones wait; returns whether any does.
 */
static bool read_in_order(struct rounds *rounds, struct image *image, uint64_t settled)
{
	struct stream *stream;

	for (size_t i = 0; i < image->streams->len; i++)
		stream_read(image->streams->pdata[i], rounds->until, rounds->cutoff);
	while ((stream = earliest_held(image)) && stream->held.time < settled) {
		stream_release(stream);
		stream_read(stream, rounds->until, rounds->cutoff);
	}
	for (size_t i = 0; i < image->streams->len; i++)
		stream_flush(image->streams->pdata[i]);
	return stream;
}

/* Unless paused at first, tracing comes on with the first event, however long the patching took. */
static void set_deadline(struct rounds *rounds)
{
	struct recording *recording = rounds->roster.recording;
	uint64_t ticks = timebase_span_ticks(&recording->timebase, recording->options->duration_ns);
	uint64_t first_on = windows_find(&recording->windows, 0).start;
	struct event first;

	if (first_on) {
		rounds->roster.deadline = first_on == NEVER ? NEVER : first_on + ticks;
		return;
	}
	if (recording->kernel)
		rounds->roster.deadline = recording->kernel->start + ticks;
	for (size_t i = 0; i < rounds->roster.streams->len; i++)
		if (stream_peek(rounds->roster.streams->pdata[i], &first))
			rounds->roster.deadline = MIN(rounds->roster.deadline, first.time + ticks);
}

static void update_times(struct recording *recording)
{
	const double most_ns_per_probe = 10000;
	double ticks = recording->memory.shared->probe_cost / 1000.0;

	timebase_update(&recording->timebase);
	recording->min_ticks =
		timebase_span_ticks(&recording->timebase, recording->options->min_time_ns);

	double ns = ticks * recording->timebase.ns_per_tick;
	if (recording->ticks_per_probe == 0 && ticks > 0 && ns < most_ns_per_probe) {
		recording->ticks_per_probe = ticks;
		trace_write_record(recording->writer, RECORD_PROBE_COST, "u",
		                   (uint64_t)(ns * 1000));
	}
}

struct newcomer {
	struct stream *stream;
	uint64_t time; /* of its first event */
};

static int by_image(const void *left, const void *right)
{
	const struct newcomer *a = left, *b = right;

	return COMPARE(a->stream->image->number, b->stream->image->number);
}

/* Oldest first: of two processes with one pid, a reader takes the later for the other's exec. */
static void start_streams(struct rounds *rounds)
{
	g_autoptr(GArray) ready = g_array_new(false, false, sizeof(struct newcomer));
	struct event first;

	for (size_t i = 0; i < rounds->roster.streams->len; i++) {
		struct stream *stream = rounds->roster.streams->pdata[i];

		if (!stream->is_started && stream_peek(stream, &first) &&
		    recording_believes_time(stream->recording, first.time) &&
		    first.time <= rounds_reach(rounds))
			g_array_append_vals(ready, &(struct newcomer){ stream, first.time }, 1);
	}
	g_array_sort(ready, by_image);
	for (size_t i = 0; i < ready->len; i++) {
		struct newcomer newcomer = g_array_index(ready, struct newcomer, i);

		stream_start(newcomer.stream, newcomer.time);
	}
}

static size_t choose_jobs(struct rounds *rounds, enum round_kind kind)
{
	/* A quiet thread's slow call must be seen before busy ones push its time out of the
	 * history. */
	bool takes_all = kind != ROUND_QUICK || rounds->roster.recording->flight;
	size_t full_streams = 0;

	g_ptr_array_set_size(rounds->jobs, 0);
	for (size_t i = 0; i < rounds->roster.streams->len; i++) {
		struct stream *stream = rounds->roster.streams->pdata[i];
		bool is_full =
			stream_has_full_chunk(stream) || kernel_thread_is_full(stream->kernel);

		full_streams += is_full;
		if (is_full || stream->is_held || takes_all)
			g_ptr_array_add(rounds->jobs, stream);
	}
	return full_streams;
}

struct round_result rounds_run(struct rounds *rounds, enum round_kind kind)
{
	struct roster *roster = &rounds->roster;
	struct recording *recording = roster->recording;
	struct round_result result = { 0 };

	if (kind != ROUND_QUICK) {
		result.new_lanes = roster_adopt(roster);
		roster_check(roster);
	}
	update_times(recording);
	/* Heap events have exact times, which the tick clock may never catch up with. */
	rounds->until = kind >= ROUND_SNAPSHOT ? read_ticks(recording->timebase.clock)
	                                       : recording_now(recording);
	/* A sweep takes the dead for read to their end. */
	if (recording->kernel &&
	    !kernel_source_read(recording->kernel, &rounds->until, kind == ROUND_LAST))
		kind = ROUND_QUICK;
	result.new_lanes += roster_adopt(roster);
	if (recording->options->duration_ns && rounds->roster.deadline == UINT64_MAX)
		set_deadline(rounds);
	rounds->cutoff =
		MIN(rounds->roster.deadline, kind == ROUND_SNAPSHOT ? rounds->until : UINT64_MAX);

	start_streams(rounds);
	read_in_parallel(rounds, choose_jobs(rounds, kind));

	g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
	for (size_t i = 0; i < rounds->jobs->len; i++) {
		struct stream *stream = rounds->jobs->pdata[i];

		if (stream->is_held && g_hash_table_add(visited, stream->image))
			result.has_held |=
				read_in_order(rounds, stream->image,
			                      kind == ROUND_LAST ? UINT64_MAX : rounds->until);
	}
	if (recording->kernel)
		kernel_threads_write(&recording->kernel->threads, rounds_reach(rounds),
		                     kind != ROUND_QUICK);
	if (kind == ROUND_SWEEP || kind == ROUND_SNAPSHOT) {
		roster_bury(roster, rounds->until);
		if (recording->switches)
			switches_forget(recording->switches, rounds->until);
		trace_writer_flush(recording->writer);
	}
	return result;
}

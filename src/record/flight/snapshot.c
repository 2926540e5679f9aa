#include "record/flight/snapshot.h"

#include "base/error.h"
#include "base/lock.h"
#include "base/message.h"
#include "base/units.h"
#include "binary/demangle.h"
#include "record/kernel/source.h"
#include "record/source.h"
#include "record/summary.h"

struct live_thread {
	struct scribe *scribe;
	uint64_t lost; /* events that it has yet to tell of */
};

static GArray *live_threads(const struct roster *roster)
{
	const struct kernel_source *kernel = roster->recording->kernel;
	GArray *threads = g_array_new(false, false, sizeof(struct live_thread));

	for (size_t i = 0; i < roster->streams->len; i++) {
		struct stream *stream = roster->streams->pdata[i];
		struct live_thread live = { &stream->pairing.scribe, stream->lane->lost };

		if (stream->is_started)
			g_array_append_val(threads, live);
	}
	for (size_t i = 0; kernel && i < kernel->threads.all->len; i++) {
		struct kernel_thread *thread = kernel->threads.all->pdata[i];

		if (thread->scribe == &thread->own)
			g_array_append_vals(threads, &(struct live_thread){ thread->scribe, 0 }, 1);
	}
	return threads;
}

struct flight_snapshot *flight_snapshot_take(struct roster *roster, uint64_t time, GArray *causes)
{
	struct recording *recording = roster->recording;
	struct flight_snapshot *snapshot = g_new(struct flight_snapshot, 1);
	g_autoptr(GArray) threads = live_threads(roster);
	const struct live_thread *live = (const void *)threads->data;

	for (size_t i = 0; i < threads->len; i++)
		scribe_catch_up(live[i].scribe, time);
	*snapshot = (struct flight_snapshot){
		.recording = recording,
		.history = history_copy(recording->history),
		.causes = causes,
		.reason = END_DURATION,
		.end_ns = timebase_ns(&recording->timebase, time),
		.lost = recording->scribbled ? 0 : recording->memory.shared->lost,
		.timebase = recording->timebase,
	};
	snapshot->start_ns = history_start_ns(snapshot->history) ?: recording->start_ns;

	AUTO(trace_writer) endings = trace_writer_into(snapshot->history);

	for (size_t i = 0; i < threads->len; i++)
		scribe_write_ending(*live[i].scribe, endings, live[i].lost, time);
	return snapshot;
}

void flight_snapshot_free(struct flight_snapshot *snapshot)
{
	history_free(snapshot->history);
	g_array_unref(snapshot->causes);
	g_free(snapshot);
}

static const struct cause *cause_at(const struct flight_snapshot *snapshot, guint index)
{
	return &g_array_index(snapshot->causes, struct cause, index);
}

static void write_causes(const struct flight_snapshot *snapshot, struct trace_writer *writer)
{
	for (guint i = 0; i < snapshot->causes->len; i++) {
		g_autofree char *what = cause_describe(cause_at(snapshot, i), snapshot->start_ns);

		trace_write_record(writer, RECORD_NOTE, "s", what);
	}

	uint64_t whole_ns = history_extent(snapshot->history).since_ns;
	g_autofree char *note = g_strdup_printf("allocations, and threads with no slow call, may "
	                                        "be missing from the first %s; raise --flight",
	                                        format_time(whole_ns - snapshot->start_ns).text);

	if (whole_ns > snapshot->start_ns + 1)
		trace_write_record(writer, RECORD_NOTE, "s", note);
}

/* What it finds in debug information goes to the records that all snapshots share. */
static void ask_planner(const struct flight_snapshot *snapshot, struct trace_writer *writer)
{
	struct recording *recording = snapshot->recording;
	LOCKED(&recording->session->planning);

	event_sources_finish(recording);
	catalog_write_sources(recording->catalog);
	summary_write_patching(recording, &snapshot->timebase, recording->patching, writer);
	trace_write_record(writer, RECORD_SNAPSHOT, "uuu", snapshot->start_ns,
	                   (uint64_t)recording->misses_allocator,
	                   history_extent(snapshot->history).since_ns);
}

static void write_trace(struct flight_snapshot *snapshot, struct trace_writer *writer)
{
	write_causes(snapshot, writer);
	ask_planner(snapshot, writer);

	uint64_t lost = history_write(snapshot->history, writer);

	trace_write_end(writer, snapshot->reason, snapshot->end_ns, snapshot->lost + lost);
}

static bool is_whole(struct trace_totals totals, const char *path, GError **error)
{
	if (totals.error)
		return fail(error, ERROR_FAILED, "cannot write %s: %s", path,
		            g_strerror(totals.error));
	if (totals.stopped == END_SIZE_LIMIT)
		return fail(error, ERROR_FAILED, "the snapshots would exceed --max-size");
	return !totals.stopped ||
	       fail(error, ERROR_FAILED, "the disk is nearly full; free some space, or use -o");
}

static char *write_file(struct flight_snapshot *snapshot, struct shelf *shelf, uint64_t *room,
                        GError **error)
{
	int fd = shelf_begin(shelf, error);

	if (fd < 0)
		return NULL;

	AUTO(trace_writer) writer = trace_writer_new(fd, MAX(*room, 1));

	write_trace(snapshot, writer);

	struct trace_totals totals = trace_writer_totals(writer);
	char *name = is_whole(totals, shelf->path, error) ? shelf_keep(shelf, error) : NULL;

	shelf_discard(shelf);
	*room -= name ? MIN(totals.bytes, *room) : 0;
	return name;
}

/* A crash comes before any call, and then the slowest of those. */
static const struct cause *chief_cause(const struct flight_snapshot *snapshot)
{
	const struct cause *chief = cause_at(snapshot, 0);

	for (guint i = 1; i < snapshot->causes->len && chief->kind != CAUSE_CRASH; i++)
		if (cause_at(snapshot, i)->kind == CAUSE_CRASH ||
		    cause_at(snapshot, i)->duration_ns > chief->duration_ns)
			chief = cause_at(snapshot, i);
	return chief;
}

static char *slowest_option(const struct cause *chief)
{
	if (chief->kind != CAUSE_SLOW_CALL)
		return g_strdup("");

	g_autofree char *name = demangle(chief->function->symbol, NAME_SHORT);
	g_autofree char *quoted = quote_for_shell(name);

	return g_strconcat(" --slowest ", quoted, NULL);
}

char *flight_snapshot_save(struct flight_snapshot *snapshot, struct shelf *shelf, uint64_t *room,
                           GError **error)
{
	const struct cause *chief = chief_cause(snapshot);
	g_autofree char *what = cause_describe(chief, snapshot->start_ns);
	char *name = write_file(snapshot, shelf, room, error);

	if (!name) {
		say("%s, but nothing was saved: %s", what, (*error)->message);
		return NULL;
	}

	g_autofree char *scope = slowest_option(chief);
	g_autofree char *quoted = quote_for_shell(name);
	g_autofree char *next =
		shelf->is_regular ? g_strconcat("; next: probewire replay ", quoted, scope, NULL)
				  : g_strdup("");

	say("%s; saved the last %s in %s%s", what,
	    format_time(snapshot->end_ns - MIN(snapshot->start_ns, snapshot->end_ns)).text, name,
	    next);
	return name;
}

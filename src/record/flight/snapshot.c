#include "record/flight/snapshot.h"

#include "base/error.h"
#include "base/lock.h"
#include "base/message.h"
#include "base/units.h"
#include "record/source.h"
#include "record/summary.h"

struct snapshot *snapshot_take(struct roster *roster, uint64_t time, GArray *causes)
{
	struct recording *recording = roster->recording;
	struct snapshot *snapshot = g_new(struct snapshot, 1);

	for (size_t i = 0; i < roster->streams->len; i++)
		stream_catch_up(roster->streams->pdata[i], time);
	*snapshot = (struct snapshot){
		.recording = recording,
		.history = history_copy(recording->history),
		.causes = causes,
		.reason = END_DURATION,
		.end_ns = timebase_ns(&recording->timebase, time),
		.lost = recording->scribbled ? 0 : recording->memory.shared->lost,
		.timebase = recording->timebase,
	};
	snapshot->start_ns = history_extent(snapshot->history).since_ns ?: recording->start_ns;

	AUTO(trace_writer) endings = trace_writer_into(snapshot->history);

	for (size_t i = 0; i < roster->streams->len; i++)
		stream_write_ending(roster->streams->pdata[i], endings, time);
	return snapshot;
}

void snapshot_free(struct snapshot *snapshot)
{
	history_free(snapshot->history);
	g_array_unref(snapshot->causes);
	g_free(snapshot);
}

static const struct cause *cause_at(const struct snapshot *snapshot, guint index)
{
	return &g_array_index(snapshot->causes, struct cause, index);
}

static void write_causes(const struct snapshot *snapshot, struct trace_writer *writer)
{
	for (guint i = 0; i < snapshot->causes->len; i++) {
		g_autofree char *what = cause_describe(cause_at(snapshot, i), snapshot->start_ns);
		g_autofree char *scope = cause_scope(cause_at(snapshot, i), snapshot->start_ns);
		g_autofree char *note =
			g_strconcat(what, *scope ? "; to see it, add" : "", scope, NULL);

		trace_write_record(writer, RECORD_NOTE, "s", note);
	}
}

/* Adds what is known only by reading debug information to the records that all snapshots share. */
static void look_up_sources(struct recording *recording)
{
	LOCKED(&recording->session->planning);

	event_sources_finish(recording);
	catalog_write_sources(recording->catalog);
}

static void write_trace(struct snapshot *snapshot, struct trace_writer *writer)
{
	struct recording *recording = snapshot->recording;

	look_up_sources(recording);
	write_causes(snapshot, writer);
	trace_write_record(writer, RECORD_SNAPSHOT, "uu", snapshot->start_ns,
	                   (uint64_t)recording->misses_allocator);

	uint64_t lost = history_write(snapshot->history, writer);

	summary_write_totals(recording, &snapshot->timebase, writer);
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

static char *write_file(struct snapshot *snapshot, struct shelf *shelf, uint64_t *room,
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
static const struct cause *chief_cause(const struct snapshot *snapshot)
{
	const struct cause *chief = cause_at(snapshot, 0);

	for (guint i = 1; i < snapshot->causes->len && chief->kind != CAUSE_CRASH; i++)
		if (cause_at(snapshot, i)->kind == CAUSE_CRASH ||
		    cause_at(snapshot, i)->duration_ns > chief->duration_ns)
			chief = cause_at(snapshot, i);
	return chief;
}

char *snapshot_save(struct snapshot *snapshot, struct shelf *shelf, uint64_t *room, GError **error)
{
	const struct cause *chief = chief_cause(snapshot);
	g_autofree char *what = cause_describe(chief, snapshot->start_ns);
	char *name = write_file(snapshot, shelf, room, error);

	if (!name) {
		say("%s, but nothing was saved: %s", what, (*error)->message);
		return NULL;
	}

	g_autofree char *scope = cause_scope(chief, snapshot->start_ns);
	g_autofree char *quoted = quote_for_shell(name);
	g_autofree char *next = shelf->is_regular
	                                ? g_strconcat("; next: probewire replay ", quoted, scope, NULL)
	                                : g_strdup("");

	say("%s; saved the last %s in %s%s", what,
	    format_time(snapshot->end_ns - MIN(snapshot->start_ns, snapshot->end_ns)).text, name,
	    next);
	return name;
}

#include "record/tracing.h"

#include "record/commands.h"
#include "record/flight/flight.h"
#include "record/flight/status.h"
#include "record/kernel/source.h"
#include "record/source.h"
#include "record/summary.h"
#include "record/ticker.h"

struct tracing {
	struct session session;
	struct recording recording;
	struct drain drain;
	struct ticker *ticker;
};

static struct tracing *tracing_of(struct session *session)
{
	return (struct tracing *)session;
}

static struct session *open_tracing(const void *options, int output, GError **error)
{
	struct tracing *tracing = g_new0(struct tracing, 1);
	struct recording *recording = &tracing->recording;

	tracing->session = (struct session){
		.kind = &tracing_session,
		.memory = &recording->memory,
		.scribbled = &recording->scribbled,
		.done = -1,
	};
	if (!recording_open(recording, &tracing->session, options, output, error) ||
	    (recording->options->selection.kernel &&
	     !(recording->kernel = kernel_source_open(recording, error)))) {
		recording_close(recording);
		session_clear(&tracing->session);
		g_free(tracing);
		return NULL;
	}
	tracing->session.planner = recording->planner;
	return &tracing->session;
}

static void start(struct session *session)
{
	struct tracing *tracing = tracing_of(session);
	struct bulletin *bulletin = session->memory->bulletin;

	if (bulletin->clock == CLOCK_SOURCE_TICK)
		tracing->ticker = ticker_start(bulletin);
	event_sources_open(&tracing->recording);
	drain_start(&tracing->drain, &tracing->recording);
	session->done = tracing->drain.done;
}

static void note(struct session *session, const char *text)
{
	trace_write_record(tracing_of(session)->recording.writer, RECORD_NOTE, "s", text);
}

static void add_program(struct session *session, const struct module *program)
{
	catalog_add_program(tracing_of(session)->recording.catalog, program);
}

static void add_plan(struct session *session, const struct module_plan *plan)
{
	struct recording *recording = &tracing_of(session)->recording;

	patching_add(&recording->patching, plan);
	recording->misses_allocator |= !!(plan->plan->flags & PLAN_MISSES_ALLOCATOR);
}

static void offer(struct session *session, struct control *control)
{
	recording_offer(&tracing_of(session)->recording, &tracing_of(session)->drain, control);
	control_offer(control, flight_commands, &tracing_of(session)->recording);
}

static void hear_exit(struct session *session, pid_t pid, int status)
{
	struct tracing *tracing = tracing_of(session);

	roster_tell_exit(&tracing->drain.rounds.roster, pid, status);
	if (tracing->recording.flight)
		flight_hear_exit(tracing->recording.flight, pid, status);
}

static void set_switches(struct session *session, unsigned switches)
{
	recording_set_switches(&tracing_of(session)->recording, switches);
}

static void flush(struct session *session)
{
	recording_flush(&tracing_of(session)->drain);
}

static void stop(struct session *session, enum end_reason reason)
{
	drain_stop(&tracing_of(session)->drain, reason);
}

static void finish(struct session *session, struct patching patching)
{
	struct tracing *tracing = tracing_of(session);
	struct recording *recording = &tracing->recording;
	uint64_t end = MIN(recording->timebase.now.ticks, tracing->drain.rounds.roster.deadline);

	if (tracing->ticker)
		ticker_stop(tracing->ticker);
	event_sources_finish(recording);
	summary_write(session, recording, patching);
	if (recording->flight)
		flight_finish(recording->flight, &tracing->drain.rounds, tracing->drain.reason);
	else
		trace_write_end(recording->writer, tracing->drain.reason,
		                timebase_ns(&recording->timebase, end), recording->lost);
	if (recording->kernel)
		kernel_source_detach(recording->kernel);
}

static bool report(struct session *session)
{
	return summary_print(&tracing_of(session)->recording, tracing_of(session)->drain.reason);
}

static void close_tracing(struct session *session)
{
	g_autofree struct tracing *tracing = tracing_of(session);

	drain_clear(&tracing->drain);
	event_sources_free(&tracing->recording);
	recording_close(&tracing->recording);
	g_clear_pointer(&tracing->recording.kernel, kernel_source_free);
	session_clear(session);
}

const struct session_kind tracing_session = {
	.offer = offer,
	.open = open_tracing,
	.start = start,
	.note = note,
	.add_program = add_program,
	.add_plan = add_plan,
	.hear_exit = hear_exit,
	.set_switches = set_switches,
	.flush = flush,
	.stop = stop,
	.finish = finish,
	.report = report,
	.close = close_tracing,
};

#include "aggregate/aggregation.h"

#include <sys/sysinfo.h>
#include <sys/timerfd.h>

#include "aggregate/board_commands.h"
#include "aggregate/tracepoints.h"
#include "aggregate/upkeep.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/message.h"

struct aggregation {
	struct session session;
	const struct aggregation_options *options;
	struct memory memory;
	atomic_bool scribbled;
	int output;
	struct board *board;
	struct rulebook rulebook;
	struct upkeep upkeep;
	bool has_begun;
	GError *failure;
};

static struct aggregation *aggregation_of(struct session *session)
{
	return (struct aggregation *)session;
}

static void close_aggregation(struct session *session)
{
	g_autofree struct aggregation *self = aggregation_of(session);

	rulebook_clear(&self->rulebook);
	board_free(self->board);
	planner_free(session->planner);
	memory_close(&self->memory);
	session_clear(session);
	g_clear_error(&self->failure);
	fd_clear(&session->done);
	fd_clear(&self->output);
}

/* CPUs that are not online may come, and their numbers may have holes. */
static uint32_t count_cpus(void)
{
	g_autofree char *list = NULL;
	uint32_t count = get_nprocs_conf();

	if (g_file_get_contents("/sys/devices/system/cpu/possible", &list, NULL, NULL)) {
		const char *last = strrchr(g_strdelimit(list, "-", ','), ',');

		count = MAX(count, g_ascii_strtoull(last ? last + 1 : list, NULL, 10) + 1);
	}
	return count;
}

static struct session *open_aggregation(const void *data, int output, GError **error)
{
	const struct aggregation_options *options = data;
	struct aggregation *self = g_new0(struct aggregation, 1);
	struct session *session = &self->session;

	timebase_init(&self->upkeep.timebase, system_clock());
	if (!memory_open(&self->memory, 0, self->upkeep.timebase.clock, error)) {
		g_free(self);
		return NULL;
	}
	self->memory.bulletin->aggregates = true;
	self->memory.bulletin->terms.cpu_count = count_cpus();
	*session = (struct session){
		.kind = &aggregation_session,
		.memory = &self->memory,
		.planner = planner_new(&options->selection),
		.scribbled = &self->scribbled,
		.done = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC),
	};
	self->options = options;
	self->output = output;
	self->board = board_new(session);
	if (rulebook_init(&self->rulebook, session, self->board, options->specs, error) &&
	    options->watcher->start(options->watcher, self->board, output, error))
		return session;
	close_aggregation(session);
	return NULL;
}

static void start(struct session *session)
{
	upkeep_start(&aggregation_of(session)->upkeep, session->memory);
}

/* The session may last for months, so a note does not wait for its end. */
static void note(struct session *session, const char *text)
{
	(void)text;
	if (!aggregation_of(session)->options->watcher->holds_screen)
		session_say_notes(session);
}

static void add_plan(struct session *session, const struct module_plan *plan)
{
	struct aggregation *self = aggregation_of(session);
	uint64_t ns = self->options->duration_ns;
	struct itimerspec deadline = { .it_value = { ns / 1000000000, ns % 1000000000 } };

	rulebook_add_plan(&self->rulebook, plan->plan);
	rulebook_add_events(&self->rulebook);
	upkeep_measure_tick(&self->upkeep);
	if (!self->has_begun)
		timerfd_settime(session->done, 0, &deadline, NULL);
	self->has_begun = true;
}

static bool add_event(struct session *session, uint32_t id)
{
	struct rulebook *book = &aggregation_of(session)->rulebook;

	rulebook_add_events(book);
	return rulebook_has(book, FIRST_TRACEPOINT_SOURCE + id);
}

static uint32_t add_histogram(struct session *session, struct bytes request)
{
	return rulebook_add_annotation(&aggregation_of(session)->rulebook, request);
}

static void offer(struct session *session, struct control *control)
{
	control_offer(control, board_commands, aggregation_of(session)->board);
}

static void stop(struct session *session, enum end_reason reason)
{
	(void)reason;
	session->memory->bulletin->stopped = 1;
	upkeep_stop(&aggregation_of(session)->upkeep);
}

static void finish(struct session *session, struct patching patching)
{
	struct aggregation *self = aggregation_of(session);
	struct watcher *watcher = self->options->watcher;
	bool has_figures = self->has_begun && !rulebook_was_in_vain(&self->rulebook);
	AUTO(snapshot) last = has_figures ? board_read(self->board) : NULL;

	(void)patching;
	watcher->finish(watcher, last, &self->failure);
}

static bool report(struct session *session)
{
	struct aggregation *self = aggregation_of(session);

	session_note_outcome(session);
	if (!self->failure && self->scribbled)
		fail(&self->failure, ERROR_FAILED, "the program wrote over probewire's histograms");
	else if (!self->failure && rulebook_was_in_vain(&self->rulebook))
		fail(&self->failure, ERROR_FAILED,
		     "nothing was measured; 'probewire list' shows what --trace can name");
	session_say_notes(session);
	if (self->failure)
		say("%s", self->failure->message);
	return !self->failure;
}

const struct session_kind aggregation_session = {
	.writes_text = true,
	.open = open_aggregation,
	.offer = offer,
	.start = start,
	.note = note,
	.add_plan = add_plan,
	.add_event = add_event,
	.add_histogram = add_histogram,
	.stop = stop,
	.finish = finish,
	.report = report,
	.close = close_aggregation,
};

#include "aggregate/aggregation.h"

#include <sys/sysinfo.h>
#include <sys/timerfd.h>

#include "aggregate/board_commands.h"
#include "aggregate/spec_set.h"
#include "aggregate/tracepoints.h"
#include "aggregate/upkeep.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/lock.h"
#include "base/message.h"
#include "events/table.h"
#include "session/commands.h"

struct aggregation {
	struct session session;
	const struct aggregation_options *options;
	struct memory memory;
	atomic_bool scribbled;
	int output;
	struct board *board;
	struct rulebook rulebook;
	struct kernel_meters *kernel; /* or NULL */
	struct spec_set set;          /* empty if it profiles */
	struct upkeep upkeep;
	atomic_bool is_on, has_begun, has_deadline;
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
	g_clear_pointer(&self->kernel, kernel_meters_free);
	board_free(self->board);
	planner_free(session->planner);
	spec_set_clear(&self->set);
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

/* As the planning thread. */
static void revise(struct session *session)
{
	struct aggregation *self = aggregation_of(session);
	struct event_table *events = planner_events(session->planner);

	event_table_amend(events, choice_parse("*", NULL), AMEND_DISABLE);
	for (char **glob = self->set.selection.events; *glob; glob++) {
		struct choice *choice = choice_parse(*glob, NULL);

		if (choice)
			event_table_amend(events, choice, AMEND_ENABLE);
	}
	rulebook_revise(&self->rulebook, self->set.specs);
	rulebook_add_events(&self->rulebook);
}

static struct selection with_specs(struct selection selection, const struct spec_set *set)
{
	selection.functions = set->selection.functions;
	selection.values = set->selection.values;
	return selection;
}

static bool follow_specs(struct spec_set *set, GError **error)
{
	struct selection next = with_specs(*planner_selection(set->session->planner), set);

	next.edition++;
	return session_reselect(set->session, &next, revise, error);
}

/* With --kernel, the planner gets only the specs that are left to the program. */
static bool open_specs(struct aggregation *self, GError **error)
{
	const struct aggregation_options *options = self->options;
	struct session *session = &self->session;
	g_autoptr(GStrvBuilder) others = g_strv_builder_new();

	if (options->selection.kernel) {
		self->kernel = kernel_meters_open(session, self->board, options, others, error);
		if (!self->kernel)
			return false;
	}
	for (guint i = 0; !self->kernel && options->specs && i < options->specs->len; i++)
		g_strv_builder_add(others, g_array_index(options->specs, struct spec, i).text);
	if (!options->specs)
		return true;

	g_auto(GStrv) texts = g_strv_builder_end(others);

	self->set = (struct spec_set){ session, self->board, self->kernel, .follow = follow_specs };
	spec_set_open(&self->set, options->specs, texts);

	struct selection selection = with_specs(options->selection, &self->set);
	selection.events = self->set.selection.events;
	planner_free(session->planner);
	session->planner = planner_new(&selection);
	return true;
}

/* A gap or span from before tracing came on may have had calls in it that went unseen. */
static void set_on(struct aggregation *self, bool is_on)
{
	if (is_on && !self->is_on)
		self->memory.bulletin->terms.on_since = read_ticks(self->upkeep.timebase.clock);
	if (self->kernel && is_on != self->is_on)
		kernel_meters_switch(self->kernel, is_on);
	board_pause(self->board, !is_on);
	self->is_on = is_on;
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
	if (open_specs(self, error) &&
	    rulebook_init(&self->rulebook, session, self->board, self->set.specs, error) &&
	    options->watcher->start(options->watcher, self->board, output, error)) {
		/* The program starts before start() is called. */
		set_on(self, !options->selection.is_paused);
		return session;
	}
	close_aggregation(session);
	return NULL;
}

static void begin(struct aggregation *self)
{
	uint64_t ns = self->options->duration_ns;
	struct itimerspec deadline = { .it_value = { ns / 1000000000, ns % 1000000000 } };

	if (self->is_on && !atomic_exchange(&self->has_deadline, true))
		timerfd_settime(self->session.done, 0, &deadline, NULL);
	board_run_clock(self->board, self->is_on && !self->memory.bulletin->stopped);
	self->has_begun = true;
}

static void set_switches(struct session *session, unsigned switches)
{
	struct aggregation *self = aggregation_of(session);

	set_on(self, switches & SWITCH_TRACING);
	if (self->has_begun)
		begin(self);
}

static void start(struct session *session)
{
	struct aggregation *self = aggregation_of(session);

	upkeep_start(&self->upkeep, session->memory);
	if (self->kernel)
		begin(self);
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

	rulebook_add_plan(&self->rulebook, plan->plan);
	rulebook_add_events(&self->rulebook);
	upkeep_measure_tick(&self->upkeep);
	if (!session->attached)
		begin(self);
}

static void hear_attached(struct session *session)
{
	LOCKED(&session->planning);

	begin(aggregation_of(session));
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

static bool print_losses(void *kernel, G_GNUC_UNUSED char **operands, GString *reply,
                         G_GNUC_UNUSED GError **error)
{
	kernel_meters_append_losses(kernel, reply);
	return true;
}

static void offer(struct session *session, struct control *control)
{
	static const struct control_command kernel_commands[] = {
		{ "status", "", NULL, 0, 0, print_losses },
		{ 0 },
	};
	struct aggregation *self = aggregation_of(session);

	control_offer(control, switch_commands, session);
	if (self->options->specs)
		control_offer(control, spec_commands, &self->set);
	else if (!self->kernel)
		control_offer(control, function_commands, session);
	control_offer(control, board_commands, self->board);
	if (self->kernel)
		control_offer(control, kernel_commands, self->kernel);
}

static void stop(struct session *session, enum end_reason reason)
{
	struct aggregation *self = aggregation_of(session);

	(void)reason;
	session->memory->bulletin->stopped = 1;
	board_run_clock(self->board, false);
	if (self->kernel)
		kernel_meters_switch(self->kernel, false);
	upkeep_stop(&self->upkeep);
}

static bool was_in_vain(const struct aggregation *self)
{
	const struct selection *selection = planner_selection(self->session.planner);

	/*
	 * Specs that came later were checked then, and those of a paused session were never tried.
	 */
	return rulebook_was_in_vain(&self->rulebook) && self->has_deadline && !selection->edition &&
	       !(self->kernel && kernel_meters_were_used(self->kernel));
}

static void finish(struct session *session, struct patching patching)
{
	struct aggregation *self = aggregation_of(session);
	struct watcher *watcher = self->options->watcher;
	bool has_figures = self->has_begun && !was_in_vain(self);
	AUTO(snapshot) last = has_figures ? board_read(self->board) : NULL;

	(void)patching;
	watcher->finish(watcher, last, &self->failure);
}

static bool report(struct session *session)
{
	struct aggregation *self = aggregation_of(session);

	session_note_outcome(session);
	if (self->kernel)
		kernel_meters_note_losses(self->kernel);
	if (!self->failure && self->scribbled)
		fail(&self->failure, ERROR_FAILED, "the program wrote over probewire's histograms");
	else if (!self->failure && was_in_vain(self))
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
	.set_switches = set_switches,
	.start = start,
	.note = note,
	.add_plan = add_plan,
	.hear_attached = hear_attached,
	.add_event = add_event,
	.add_histogram = add_histogram,
	.stop = stop,
	.finish = finish,
	.report = report,
	.close = close_aggregation,
};

#include "aggregate/aggregation.h"

#include <sys/sysinfo.h>
#include <sys/timerfd.h>

#include "aggregate/board_commands.h"
#include "aggregate/state.h"
#include "aggregate/tracepoints.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/lock.h"
#include "base/message.h"
#include "plan/replanning.h"

static void close_aggregation(struct session *session)
{
	g_autofree struct aggregation *self = aggregation_of(session);

	rulebook_clear(&self->rulebook);
	g_clear_pointer(&self->kernel, kernel_meters_free);
	board_free(self->board);
	planner_free(session->planner);
	g_clear_pointer(&self->specs, g_array_unref);
	specs_clear_selection(&self->selection);
	g_ptr_array_unref(self->spec_names);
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

static bool open_kernel(struct aggregation *self, GError **error)
{
	const struct aggregation_options *options = self->options;
	struct session *session = &self->session;
	g_autoptr(GStrvBuilder) others = g_strv_builder_new();

	self->kernel = kernel_meters_open(session, self->board, options, others, error);
	if (!self->kernel || !options->specs)
		return self->kernel;

	g_auto(GStrv) texts = g_strv_builder_end(others);

	self->selection = options->selection;
	self->specs = specs_parse(texts, &self->selection, NULL);
	planner_free(session->planner);
	session->planner = planner_new(&self->selection);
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
	self->spec_names = g_ptr_array_new();
	for (guint i = 0; options->specs && i < options->specs->len; i++)
		g_ptr_array_add(self->spec_names,
		                (void *)g_intern_string(
					g_array_index(options->specs, struct spec, i).name));
	if ((!options->selection.kernel || open_kernel(self, error)) &&
	    rulebook_init(&self->rulebook, session, self->board, self->specs ?: options->specs,
	                  error) &&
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
	self->has_begun = true;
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

	control_offer(control, board_commands, self->board);
	if (self->kernel)
		control_offer(control, kernel_commands, self->kernel);
}

static void stop(struct session *session, enum end_reason reason)
{
	struct aggregation *self = aggregation_of(session);

	(void)reason;
	session->memory->bulletin->stopped = 1;
	if (self->kernel)
		kernel_meters_switch(self->kernel, false);
	upkeep_stop(&self->upkeep);
}

static bool was_in_vain(const struct aggregation *self)
{
	const struct selection *selection = planner_selection(self->session.planner);

	/* Specs that came later were checked then, and those of a paused session were never tried.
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

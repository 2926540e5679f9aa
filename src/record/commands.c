#include "record/commands.h"

#include <inttypes.h>

#include "aggregate/board_commands.h"
#include "base/error.h"
#include "base/escape.h"
#include "record/calls/tallies.h"
#include "record/heap/source.h"
#include "record/kernel/source.h"
#include "session/commands.h"

enum {
	TICK_US = 100
};

static struct recording *recording_of(const struct drain *drain)
{
	return drain->rounds.roster.recording;
}

/* Even by the tick clock, no event after this has an earlier time than the one that it returns. */
static uint64_t let_clock_pass(const struct recording *recording)
{
	uint64_t now = read_ticks(recording->timebase.clock);

	while (recording_now(recording) <= now)
		g_usleep(TICK_US);
	return now;
}

void recording_set_switches(struct recording *recording, unsigned switches)
{
	unsigned changes = recording->now_on ^ switches;

	if (!changes)
		return;
	if (!recording->was_switched)
		trace_write_record(recording->writer, RECORD_SWITCH, "uu", UINT64_C(0),
		                   (uint64_t)recording->now_on);
	trace_write_record(recording->writer, RECORD_SWITCH, "uu", monotonic_ns(),
	                   (uint64_t)switches);
	if (changes & SWITCH_TRACING) {
		bool is_on = switches & SWITCH_TRACING;

		/* The kernel's probes are on for all of a window. */
		if (recording->kernel && is_on)
			kernel_object_switch(recording->kernel->object, true);
		windows_switch(&recording->windows, is_on, read_ticks(recording->timebase.clock));
		if (recording->kernel && !is_on)
			kernel_object_switch(recording->kernel->object, false);
		let_clock_pass(recording);
		/* --duration may start now. */
		bell_ring(&recording->memory.shared->drain_bell, 1);
	}
	if (!switches)
		session_note(
			recording->session,
			"tracing was off for a while; the calls that were open then are not timed");
	recording->now_on = switches;
	recording->was_switched = true;
}

void recording_flush(struct drain *drain)
{
	let_clock_pass(recording_of(drain));
	drain_flush(drain);
}

static bool flush(void *drain, G_GNUC_UNUSED char **operands, GString *reply,
                  G_GNUC_UNUSED GError **error)
{
	const struct recording *recording = recording_of(drain);
	g_autofree char *path = trace_writer_path(recording->writer);

	recording_flush(drain);
	if (path)
		g_string_append_printf(reply, "%s\n", path);
	return true;
}

static bool print_status(void *drain, G_GNUC_UNUSED char **operands, GString *reply,
                         G_GNUC_UNUSED GError **error)
{
	const struct recording *recording = recording_of(drain);

	recording_flush(drain);

	struct trace_totals totals = trace_writer_totals(recording->writer);
	g_autofree char *output = printable(recording->options->output);

	g_string_append_printf(reply,
	                       "heap: %s\noutput: %s\nbytes: %" PRIu64 "\ncalls: %" PRIu64
	                       "\nevents: %" PRIu64 "\nlost events: %" PRIu64 "\n",
	                       planner_selection(recording->planner)->heap ? "on" : "off", output,
	                       totals.bytes, totals.calls, totals.fired,
	                       recording_losses(recording));
	return true;
}

static bool switch_heap(void *drain, char **operands, G_GNUC_UNUSED GString *reply, GError **error)
{
	struct recording *recording = recording_of(drain);
	struct selection next = *planner_selection(recording->planner);

	next.heap = g_ascii_strcasecmp(*operands, "on") == 0;
	if (!next.heap && g_ascii_strcasecmp(*operands, "off") != 0)
		return fail(error, ERROR_USAGE, "'heap' takes on or off");
	if (next.heap)
		heap_source_take_allocations(recording);
	return session_reselect(recording->session, &next, NULL, error);
}

/* The histograms are made of the events, so those must be in before one is read or changed. */
static bool catch_up(void *drain, G_GNUC_UNUSED char **operands, G_GNUC_UNUSED GString *reply,
                     G_GNUC_UNUSED GError **error)
{
	recording_flush(drain);
	return true;
}

static bool start_or_stop(struct drain *drain, char **names, bool starts, GError **error)
{
	struct recording *recording = recording_of(drain);

	recording_flush(drain);
	return *names || tallies_specs(recording->tallies)->names->len ||
	       session_switch(recording->session, starts, error);
}

static bool start(void *drain, char **names, G_GNUC_UNUSED GString *reply, GError **error)
{
	return start_or_stop(drain, names, true, error);
}

static bool stop(void *drain, char **names, G_GNUC_UNUSED GString *reply, GError **error)
{
	return start_or_stop(drain, names, false, error);
}

void recording_offer(struct recording *recording, struct drain *drain, struct control *control)
{
	static const struct control_command reports[] = {
		{ "status", "", NULL, 0, 0, print_status },
		{ "flush", "", "Bring the trace file up to date, and name it", 0, 0, flush },
		{ 0 },
	}, changes[] = {
		{ "heap", "on|off", "Trace allocations, or no more", 1, 1, switch_heap },
		{ "start", "", NULL, 0, ANY_COUNT, start },
		{ "stop", "", NULL, 0, ANY_COUNT, stop },
		{ "reset", "", NULL, 0, ANY_COUNT, catch_up },
		{ "show", "", NULL, 0, ANY_COUNT, catch_up },
		{ "histograms", "", NULL, 0, ANY_COUNT, catch_up },
		{ 0 },
	};

	control_offer(control, reports, drain);
	if (record_can_pause(recording->options))
		control_offer(control, switch_commands, recording->session);
	if (recording->options->selection.kernel)
		return;
	control_offer(control, function_commands, recording->session);
	control_offer(control, event_commands, recording->session);
	control_offer(control, changes, drain);
	control_offer(control, spec_commands, tallies_specs(recording->tallies));
	control_offer(control, board_commands, tallies_specs(recording->tallies)->board);
}

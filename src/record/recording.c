#include "record/recording.h"

#include <unistd.h>

#include "record/calls/tallies.h"
#include "session/commands.h"

#include "record/flight/flight.h"

/* The recorder's parent is the launcher, which has yet to start the program. */
static void follow_switches(struct recording *recording)
{
	const struct record_options *options = recording->options;
	g_autoptr(GError) error = NULL;

	if (!options->records_waits && (options->skips_waits || options->clock == TRACE_CLOCK_TICK))
		return;
	recording->switches = switches_open(options->pid ?: getppid(),
	                                    options->records_waits ? SWITCHES_NOW : SWITCHES_SOON,
	                                    recording->timebase.clock, recording->writer, &error);
	if (error)
		session_note(recording->session, "--waits records nothing: %s", error->message);
}

bool recording_open(struct recording *recording, struct session *session,
                    const struct record_options *options, int trace, GError **error)
{
	*recording = (struct recording){
		.session = session,
		.options = options,
		.history = options->flight_size ? history_new() : NULL,
	};
	windows_init(&recording->windows, !options->selection.is_paused);
	recording->now_on = switches_of(&options->selection);
	recording->writer = recording->history ? trace_writer_into(recording->history)
	                                       : trace_writer_new(trace, options->max_size);
	if (recording->history && !(recording->flight = flight_open(recording, trace, error)))
		return false;
	/*
	 * BPF programs cannot read the counter, and converting could put a call outside its caller.
	 */
	timebase_init(&recording->timebase,
	              options->selection.kernel ? CLOCK_SOURCE_SYSTEM : system_clock());
	recording->start_ticks = recording->timebase.now.ticks;
	recording->start_ns = recording->timebase.now.ns;
	if (!memory_open(&recording->memory, options->buffer_size, recording->timebase.clock,
	                 error))
		return false;

	struct bulletin *bulletin = recording->memory.bulletin;
	if (options->clock == TRACE_CLOCK_TICK)
		bulletin->clock = CLOCK_SOURCE_TICK;
	bulletin->takes_snapshots = recording->flight != NULL;
	bulletin->terms.cpu_count = g_get_num_processors();
	bulletin->drop_when_full = options->overflow == OVERFLOW_DROP;

	recording->planner = planner_new(&options->selection);
	recording->catalog =
		catalog_new(recording->memory.shared, recording->planner, recording->writer);
	recording->busiest = busiest_new();
	recording->tallies = tallies_new(session);
	trace_write_record(recording->writer, RECORD_SESSION, "suuuvu", PROBEWIRE_VERSION,
	                   (uint64_t)options->clock, recording->timebase.now.ns,
	                   (uint64_t)g_get_real_time() * 1000, options->command,
	                   (uint64_t)options->selection.kernel);
	if (!record_is_system_wide(options))
		follow_switches(recording);
	return true;
}

void recording_close(struct recording *recording)
{
	g_clear_pointer(&recording->flight, flight_close);
	g_clear_pointer(&recording->switches, switches_close);
	if (recording->planner) {
		busiest_free(recording->busiest);
		tallies_free(recording->tallies);
		catalog_free(recording->catalog);
		planner_free(recording->planner);
		memory_close(&recording->memory);
	}
	windows_clear(&recording->windows);
	trace_writer_free(recording->writer);
	g_clear_pointer(&recording->history, history_free);
}

uint64_t recording_losses(const struct recording *recording)
{
	const struct shared *shared = recording->memory.shared;
	uint32_t lanes = shared->lane_count;
	uint64_t lost = recording->lost + shared->lost;

	for (uint32_t i = 0; i < MIN(lanes, MAX_LANES); i++)
		lost += shared->lanes[i].ready ? shared->lanes[i].lost : 0;
	return lost;
}

uint64_t recording_now(const struct recording *recording)
{
	const struct bulletin *bulletin = recording->memory.bulletin;

	return bulletin->clock == CLOCK_SOURCE_TICK ? bulletin->tick : read_ticks(bulletin->clock);
}

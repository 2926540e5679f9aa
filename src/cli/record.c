/* record.c: `probewire record`, and the bare form that prints a report afterwards. */
#include "base/error.h"
#include "base/units.h"
#include "cli/flight_options.h"
#include "cli/report.h"
#include "cli/selection_options.h"
#include "cli/startup_modules.h"
#include "kernel/object.h"
#include "plan/event_listing.h"
#include "protocol/shared.h"
#include "record/tracing.h"
#include "session/alone.h"
#include "session/destination.h"
#include "session/launch.h"

#define MIN_BUFFER ((uint64_t)CHUNK_SIZE)
#define MAX_BUFFER ((uint64_t)CHUNK_SIZE * MAX_CHUNKS / 2)
#define ATTACHED_MAX_SIZE (UINT64_C(4) << 30)

enum {
	MIN_MAX_SIZE = 1024
};

/* A filter that names no field is better refused before the program runs than after. */
static bool check_filters(const struct record_options *record, GError **error)
{
	if (!selection_has_filters(&record->selection) || record->selection.kernel)
		return true;

	AUTO(planner) planner = planner_new(&record->selection);
	g_autoptr(GPtrArray) modules = target_modules(planner, record->command, record->pid);

	return !modules ||
	       planner_check_filters(planner, (const struct module *const *)modules->pdata,
	                             modules->len, error);
}

static bool check_kernel(const struct record_options *record, GError **error)
{
	if (record->clock == TRACE_CLOCK_TICK)
		return fail(error, ERROR_USAGE,
		            "--clock tick is too coarse to nest the kernel's calls; leave out that "
		            "or --kernel");
	if (record->selection.is_paused && !record_can_pause(record))
		return fail(error, ERROR_USAGE,
		            "a recording of the kernel's allocations cannot be paused");
	if (record_is_system_wide(record) && !selection_is_narrowed(&record->selection))
		return fail(error, ERROR_USAGE,
		            "say what to trace in the kernel, as in \"probewire record --kernel -f "
		            "'vfs_*'\", or name a program");
	if (record_is_system_wide(record) && record->records_waits)
		return fail(
			error, ERROR_USAGE,
			"--waits needs a program; for the whole system, use -e sched:sched_switch");
	return kernel_check(error);
}

/* A process that was there first must neither wait for us nor find its disk full. */
static void set_defaults(struct record_options *record)
{
	if (record->overflow == OVERFLOW_UNSAID)
		record->overflow = record->pid ? OVERFLOW_DROP : OVERFLOW_WAIT;
	if ((record->pid || record_is_system_wide(record)) && record->max_size == ABSENT)
		record->max_size = ATTACHED_MAX_SIZE;
}

static bool parse(struct options *options, char **words, struct record_options *record,
                  GError **error)
{
	record->depth = record->duration_ns = record->buffer_size = record->max_size = ABSENT;
	record->overflow = OVERFLOW_UNSAID;
	options_add_selection(options, &record->selection);
	options_add(options,
	            (struct option_spec[]){
			    PID_OPTION(&record->pid),
			    { "output", 'o', OPTION_TEXT, &record->output, "FILE",
	                      "Write the trace here (" DEFAULT_TRACE ")" },
			    KERNEL_OPTION(&record->selection.kernel),
			    { "heap", 0, OPTION_FLAG, &record->selection.heap, NULL,
	                      "Trace allocations, and only the functions that -f names" },
			    { "args", 0, OPTION_LIST, &record->selection.values, "GLOB",
	                      "Record arguments and results: 'GLOB[(TYPES) -> TYPE] [if FILTER]'" },
			    { "stack", 0, OPTION_LIST, &record->selection.stacks, "GLOB",
	                      "Record the whole stack at these functions or events" },
			    { "depth", 0, OPTION_COUNT, &record->depth, "N",
	                      "Keep the outermost N levels of calls" },
			    { "min-time", 0, OPTION_TIME, &record->min_time_ns, "T",
	                      "Keep the calls that take at least T" },
			    { "duration", 0, OPTION_TIME, &record->duration_ns, "T",
	                      "Stop tracing after T; the program runs on" },
			    { "max-size", 0, OPTION_SIZE, &record->max_size, "SIZE",
	                      "Stop tracing at this file size (4G with -p)" },
			    { "clock", 0, OPTION_CHOICE, &record->clock, "exact|tick",
	                      "Read the clock at each event (exact), or every 100 us" },
			    { "buffer", 0, OPTION_SIZE, &record->buffer_size, "SIZE",
	                      "Memory for events on their way to the file (16M or more)" },
			    { "overflow", 0, OPTION_CHOICE, &record->overflow, "wait|drop",
	                      "When that is full: wait, or drop and count (the default with -p)" },
			    { "waits", 0, OPTION_FLAG, &record->records_waits, NULL,
	                      "Record blocked and preempted time from the very start" },
			    { "no-waits", 0, OPTION_FLAG, &record->skips_waits, NULL,
	                      "Do not record it at all" },
			    { 0 },
		    });
	options_add_flight(options, record);
	options_add_pause(options, &record->selection);
	record->command = options_parse(options, words, error);
	selection_settle_pause(&record->selection);
	if (!record->command)
		return false;
	if (!record_is_system_wide(record) &&
	    !check_target(record->command, record->pid, "probewire record", error))
		return false;
	set_defaults(record);
	/* A process holds its blocks for as long as it lives. */
	record->selection.hears_deaths |= record->selection.heap;
	if (record->records_waits && record->clock == TRACE_CLOCK_TICK)
		return fail(error, ERROR_USAGE,
		            "--clock tick is too coarse to tell which call waited; leave out that "
		            "or --waits");
	if (record->buffer_size != ABSENT && record->buffer_size > MAX_BUFFER)
		return fail(error, ERROR_USAGE, "--buffer can be at most %s",
		            format_size(MAX_BUFFER).text);
	return flight_check(record, error) && selection_check(&record->selection, error) &&
	       check_filters(record, error) &&
	       option_check_least(&record->depth, 1, "--depth must be 1 or more", error) &&
	       option_check_least(&record->duration_ns, 1, "--duration must be more than 0",
	                          error) &&
	       option_check_least(&record->buffer_size, MIN_BUFFER, "--buffer must be 64k or more",
	                          error) &&
	       option_check_least(&record->max_size, MIN_MAX_SIZE, "--max-size must be 1k or more",
	                          error) &&
	       (!record->selection.kernel || check_kernel(record, error));
}

static int run(const struct command *command, char **words, GError **error)
{
	struct record_options record = { .output = DEFAULT_TRACE,
		                         .report_follows = !command->name };
	AUTO(options) options = options_new(command);
	int status = 0;
	bool recorded = parse(options, words, &record, error);

	if (recorded && record.report_follows && !destination_is_regular(record.output))
		recorded = fail(error, ERROR_USAGE,
		                "a report needs the trace in a regular file; use "
		                "'probewire record' to write to %s",
		                record.output);

	struct launch launch = {
		record.command, record_stream_path(&record), &tracing_session, &record,
		false,          record.selection.kernel,     record.pid
	};
	g_auto(GStrv) running = record.pid ? process_command(record.pid) : NULL;

	record.command = running ?: record.command;
	recorded = recorded &&
	           (record_is_system_wide(&record) ? run_alone(&launch, error)
	                                           : launch_program(&launch, &status, error));
	selection_clear(&record.selection);
	if (!recorded || (record.report_follows && !print_short_report(record.output, error)))
		return 0;
	return launch_exit_status(status);
}

const struct command record_command = {
	.name = "record",
	.operands = "([--] PROGRAM [ARGS] | -p PID)",
	.summary = "Write a program's every call to a trace",
	.examples =
		"  probewire record -- ./server --port 8080\n"
		"  probewire record -p 1234 --duration 5s\n"
		"  probewire record -f 'parse_*' --notrace parse_digit -o parse.trace -- ./tool\n"
		"  probewire record --lib 'libsqlite3*' --min-time 10us -- sqlite3 test.db .dump\n"
		"  probewire record --flight 64M --trigger 'handle_request>50ms' -- ./server\n"
		"  probewire record --kernel -f main -f 'vfs_*' -e 'sched:*' -- ./tool\n",
	.runs_program = true,
	.run = run,
};

const struct command bare_command = {
	.operands = "([--] PROGRAM [ARGS] | -p PID)",
	.summary = "Record a program, then print where the time went",
	.examples = "  probewire ./program input.txt\n"
		    "  probewire --clock tick -- top -n 1\n",
	.runs_program = true,
	.run = run,
};

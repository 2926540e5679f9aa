#include "cli/flight_options.h"

#include <unistd.h>

#include "base/error.h"
#include "base/units.h"

enum {
	MIN_FLIGHT_SIZE = 64 << 10,
	DEFAULT_FLIGHT_SIZE = 64 << 20,
	DEFAULT_SNAPSHOTS = 10,
};

void options_add_flight(struct options *options, struct record_options *record)
{
	const struct option_spec specs[] = {
		{ "flight", 0, OPTION_SIZE, &record->flight_size, "SIZE",
		  "Keep the newest events in memory; save them at a trigger or a crash" },
		{ "trigger", 0, OPTION_LIST, &record->selection.triggers, "'FUNCTION>T'",
		  "Save them when a call takes longer than T (implies --flight 64M)" },
		{ "snapshots", 0, OPTION_COUNT, &record->snapshots, "N",
		  "Save at most N snapshots for each kind of cause (10)" },
		{ 0 },
	};

	record->flight_size = record->snapshots = ABSENT;
	options_add(options, specs);
}

bool flight_check(struct record_options *record, GError **error)
{
	uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);

	if (record->selection.triggers && record->flight_size == ABSENT)
		record->flight_size = DEFAULT_FLIGHT_SIZE;
	if (!option_check_least(&record->flight_size, MIN_FLIGHT_SIZE,
	                        "--flight must be 64k or more", error) ||
	    !option_check_least(&record->snapshots, 1, "--snapshots must be 1 or more", error))
		return false;
	if (!record->flight_size)
		return !record->snapshots || fail(error, ERROR_USAGE, "--snapshots needs --flight");
	if (record->report_follows)
		return fail(error, ERROR_USAGE,
		            "a flight recorder may leave no trace to report on; use 'probewire "
		            "record'");
	if (record->flight_size > memory)
		return fail(error, ERROR_USAGE, "--flight is more than this machine's memory, %s",
		            format_size(memory).text);
	record->selection.hears_deaths = true;
	record->snapshots = record->snapshots ?: DEFAULT_SNAPSHOTS;
	/* A pipe or a device has room for one trace. */
	if (!destination_is_regular(record->output))
		record->snapshots = 1;
	return true;
}

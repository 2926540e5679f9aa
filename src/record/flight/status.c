#include "record/flight/status.h"

#include <errno.h>
#include <inttypes.h>

#include "base/escape.h"
#include "base/message.h"
#include "base/units.h"
#include "plan/trigger.h"
#include "record/flight/flight.h"

static bool run_snapshot(void *context, G_GNUC_UNUSED char **operands, GString *reply,
                         GError **error)
{
	const struct recording *recording = context;

	if (!recording->flight)
		return refuse(error, EINVAL,
		              "every event goes to %s already; snapshots are for 'record --flight'",
		              recording->options->output);

	g_autofree char *name = flight_save_now(recording->flight, error);

	if (!name)
		return false;

	/* The caller may be in another folder. */
	g_autofree char *path =
		g_str_equal(name, "-") ? g_strdup(name) : g_canonicalize_filename(name, NULL);

	append_printable(reply, path);
	g_string_append_c(reply, '\n');
	return true;
}

static bool run_status(void *context, G_GNUC_UNUSED char **operands, GString *reply,
                       G_GNUC_UNUSED GError **error)
{
	const struct recording *recording = context;

	if (!recording->flight)
		return true;

	struct flight_tally tally = flight_tally(recording->flight);
	struct history_extent extent = history_extent(recording->history);
	uint64_t since_ns = extent.since_ns ?: recording->start_ns, now_ns = monotonic_ns();

	g_string_append_printf(reply, "flight: the last %s, in %s of %s\nsnapshots: %" PRIu64 "\n",
	                       format_time(now_ns - MIN(since_ns, now_ns)).text,
	                       format_size(extent.bytes).text,
	                       format_size(recording->options->flight_size).text, tally.saved);
	if (tally.longest_ns)
		g_string_append_printf(reply, "slowest call: %s\n",
		                       format_time(tally.longest_ns).text);
	return true;
}

const struct control_command flight_commands[] = {
	{ "snapshot", "", "Save what --flight holds, and print the name of the file", 0, 0,
	  run_snapshot },
	{ "status", "", NULL, 0, 0, run_status },
	{ 0 },
};

bool flight_doubt_triggers(const struct recording *recording)
{
	if (!g_mutex_trylock(&recording->session->planning))
		return false;

	g_auto(GStrv) globs = triggers_unmatched(recording->planner);

	g_mutex_unlock(&recording->session->planning);
	for (char **glob = globs; *glob; glob++)
		say("--trigger '%s' matches no function so far; 'probewire list' shows them all",
		    *glob);
	return true;
}

bool flight_print_summary(const struct recording *recording, const char *counts)
{
	struct flight_tally tally = flight_tally(recording->flight);
	g_autoptr(GString) line = g_string_new(counts);

	if (tally.passed_over)
		say("%s for a snapshot came after the limit; raise --snapshots%s",
		    format_counted(tally.passed_over, "more cause").text,
		    tally.longest_ns ? ", or the time in --trigger" : "");
	if (tally.saved || tally.failed)
		g_string_append_printf(line, "; %s saved",
		                       format_counted(tally.saved, "snapshot").text);
	else
		g_string_append(line, "; nothing called for a snapshot, so no file was written");
	if (tally.longest_ns)
		g_string_append_printf(line, "; the slowest call under --trigger took %s",
		                       format_time(tally.longest_ns).text);
	say("%s", line->str);
	return !tally.failed;
}

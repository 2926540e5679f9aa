#include "record/summary.h"

#include "base/message.h"
#include "base/units.h"
#include "binary/demangle.h"
#include "record/calls/tallies.h"
#include "record/flight/status.h"
#include "record/heap/source.h"
#include "session/destination.h"

enum {
	TINY_NS = 50
};

static const char *const stop_messages[] = {
	[END_SIZE_LIMIT] = "tracing stopped at --max-size",
	[END_DISK_FULL] = "tracing stopped before the disk filled up; free some space, or use -o",
	[END_KILLED] = "tracing stopped when probewire was killed",
	[END_SCRIBBLED] = "tracing stopped because the program wrote over probewire's buffers",
};

static void finish_switches(struct recording *recording)
{
	uint64_t lost = recording->switches ? switches_finish(recording->switches) : 0;

	if (!lost || !recording->options->records_waits)
		return;
	session_note(recording->session,
	             "%s of context switches went missing, so some calls are "
	             "partly unwatched",
	             format_counted(lost, "record").text);
}

void summary_write_patching(const struct recording *recording, const struct timebase *timebase,
                            struct patching patching, struct trace_writer *writer)
{
	const struct session *session = recording->session;
	uint64_t unreadable = session_mishaps(session, MISHAP_UNREADABLE);
	uint64_t unexpected = session_mishaps(session, MISHAP_UNEXPECTED);
	uint64_t unwritable = session_mishaps(session, MISHAP_UNWRITABLE);
	uint64_t failed = MIN(unreadable + unexpected + unwritable, patching.traced);
	uint64_t ticks = recording->scribbled ? 0 : recording->memory.shared->patch_ticks;

	trace_write_record(writer, RECORD_PATCHING, "uuuuuuu", patching.found,
	                   patching.traced - failed, patching.skipped, unreadable, unexpected,
	                   unwritable, timebase_span_ns(timebase, ticks));
}

void summary_write(struct session *session, struct recording *recording, struct patching patching)
{
	session_note_outcome(session);
	tallies_note(recording->tallies);
	finish_switches(recording);
	summary_write_patching(recording, &recording->timebase, patching, recording->writer);
	catalog_write_sources(recording->catalog);
}

char *quote_for_shell(const char *word)
{
	const char *plain = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-+.,:/@";

	return word[strspn(word, plain)] ? g_shell_quote(word) : g_strdup(word);
}

static void print_tiny_functions(struct recording *recording)
{
	uint64_t ticks =
		timebase_span_ticks(&recording->timebase, TINY_NS) + recording->ticks_per_probe;
	struct tiny_functions tiny = busiest_tiny_functions(recording->busiest, ticks);
	g_autoptr(GString) names = g_string_new(NULL);
	g_autoptr(GString) options = g_string_new(NULL);

	/* With a filter, what was sampled is not what was kept. */
	if (tiny.count == 0 || record_filters(recording->options))
		return;
	for (size_t i = 0; i < tiny.count; i++) {
		const struct function *function = planner_function(recording->planner, tiny.ids[i]);
		g_autofree char *name = demangle(function->symbol, NAME_SHORT);
		g_autofree char *quoted = quote_for_shell(name);

		g_string_append_printf(names, "%s%s", i ? ", " : "", name);
		g_string_append_printf(options, " --notrace %s", quoted);
	}
	say("%.0f%% of the calls went to tiny functions (%s); to leave them out, add%s",
	    100 * tiny.share, names->str, options->str);
}

/* The main() of a JVM, for one, has long since handed over to a library. */
static void explain_silence(const struct record_options *options, struct trace_totals totals)
{
	const struct selection *selection = &options->selection;

	if (options->pid && !totals.calls && !selection_is_narrowed(selection) &&
	    !selection->libraries && !selection->is_paused && !record_filters(options))
		say("no traced function was called; if the process was busy in a system library, "
		    "name that with --lib");
}

static char *next_step(const struct record_options *options)
{
	g_autofree char *quoted = quote_for_shell(options->output);

	if (!destination_is_regular(options->output))
		return g_strdup("");
	return g_strdup_printf("; next: probewire %s%s%s",
	                       options->selection.heap   ? "heap"
	                       : options->report_follows ? "replay"
	                                                 : "report",
	                       g_str_equal(options->output, DEFAULT_TRACE) ? "" : " ",
	                       g_str_equal(options->output, DEFAULT_TRACE) ? "" : quoted);
}

/* Allocations are counted on their way to the file, and the last miss one that is cut. */
static char *describe_counts(const struct recording *recording, struct trace_totals totals)
{
	struct counted_text calls = format_counted(totals.calls, "call");
	g_autofree char *allocations = g_strconcat(
		totals.stopped ? "at most " : "",
		format_counted(heap_source_allocations(recording), "allocation").text, NULL);

	if (!recording->has_heap)
		return g_strdup(calls.text);
	if (!totals.calls)
		return g_steal_pointer(&allocations);
	return g_strdup_printf("%s, %s", calls.text, allocations);
}

bool summary_print(struct recording *recording, enum end_reason reason)
{
	const struct record_options *options = recording->options;
	struct trace_totals totals = trace_writer_totals(recording->writer);
	g_autofree char *next = next_step(options);
	g_autofree char *counts = describe_counts(recording, totals);
	g_autofree char *fired =
		totals.fired ? g_strdup_printf("%s, ", format_counted(totals.fired, "event").text)
			     : g_strdup("");

	reason = totals.stopped ?: reason;
	session_say_notes(recording->session);
	print_tiny_functions(recording);
	explain_silence(options, totals);
	if (totals.error)
		say("cannot write %s: %s; the trace is cut there, and the program ran on untraced",
		    options->output, g_strerror(totals.error));
	else if (reason > END_DURATION)
		say("%s%s", stop_messages[reason],
		    recording->flight ? "" : "; the trace is cut there");
	if (recording->lost && options->overflow == OVERFLOW_DROP)
		say("the buffers overflowed; raise --buffer, or use --overflow wait");
	if (recording->flight) {
		g_autofree char *all =
			g_strdup_printf("%s, %s%s lost", counts, fired,
		                        format_counted(recording->lost, "event").text);

		return flight_print_summary(recording, all);
	}
	say("%s, %s%s, %s lost%s", counts, fired, format_size(totals.bytes).text,
	    format_counted(recording->lost, "event").text, next);
	return !totals.error;
}

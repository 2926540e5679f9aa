#include "cli/report.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/message.h"
#include "base/units.h"
#include "cli/heap.h"
#include "cli/view.h"
#include "present/event_table.h"
#include "present/profile_table.h"
#include "present/progress.h"

enum {
	SHORT_REPORT_ROWS = 15,
	SORT_UNCHOSEN = SORT_MAX + 1,
};

struct report {
	struct view *view;
	struct report_layout layout;
	const struct event_tally *events;
	GStrv callees;
	bool is_tree;
	size_t rows_left_out;
};

/* To be called after the walk, which is when they are known. */
static void print_facts(struct report *report, const struct cursor *cursor)
{
	struct document *document = report->view->document;

	report->layout.trace = report->view->trace;
	report->layout.whole_ns = cursor_traced_ns(cursor);
	document_fact(document, "complete", NULL,
	              FLAG_CELL(trace_is_complete(report->view->trace)));
	document_fact(document, "lost_events", NULL, COUNT_CELL(cursor_lost_events(cursor)));
	expect_event_counts(document, report->events);
}

static bool report_tree(struct report *report, struct cursor *cursor, GError **error)
{
	AUTO(call_tree) tree = call_tree_new(cursor, error);

	if (!tree)
		return false;
	print_facts(report, cursor);
	report->rows_left_out = print_call_tree(report->view->document, tree, &report->layout);
	return true;
}

static bool report_profile(struct report *report, struct cursor *cursor, GError **error)
{
	struct view *view = report->view;
	g_autofree bool *callees =
		report->callees ? match_functions(view->trace, report->callees) : NULL;
	AUTO(profile)
	profile = callees ? profile_by_caller(view->trace, cursor, callees, error)
	                  : profile_by_function(view->trace, cursor, error);

	if (!profile)
		return false;
	print_facts(report, cursor);
	report->rows_left_out = (callees ? print_callers : print_functions)(view->document, profile,
	                                                                    &report->layout);
	return true;
}

static bool print_report(struct report *report, GError **error)
{
	struct view *view = report->view;
	AUTO(cursor)
	cursor = scope_cursor(&view->scope, view->trace, ORDER_BY_THREAD, show_progress);
	AUTO(event_tally) events = event_tally_new(view->trace, cursor);

	report->events = events;
	if (!(report->is_tree ? report_tree : report_profile)(report, cursor, error))
		return false;
	if (report->layout.is_brief && report->rows_left_out) {
		document_end_table(view->document);
		g_string_append_printf(view->out->text, "and %s more",
		                       format_count(report->rows_left_out).text);
		output_end_line(view->out);
	}
	print_event_counts(view->document, events);
	if (!view_finish(view, cursor_lost_events(cursor), error))
		return false;
	if (view->format == FORMAT_TABLE && document_is_empty(view->document))
		say("no calls to show");
	return true;
}

bool print_short_report(const char *path, GError **error)
{
	AUTO(view) view = view_new();
	struct report report = {
		.view = view,
		.layout = { .sort = SORT_SELF, .max_rows = SHORT_REPORT_ROWS, .is_brief = true },
	};

	if (!view_open(view, path, STDERR_FILENO, error))
		return false;
	if (view->trace->heap.is_traced)
		return print_short_heap_report(view, error);
	return print_report(&report, error);
}

static bool settle_layout(struct report *report, GError **error)
{
	if (report->layout.sort == (enum sort_key)SORT_UNCHOSEN)
		report->layout.sort = report->is_tree || report->callees ? SORT_TOTAL : SORT_SELF;
	if (report->is_tree && report->callees)
		return fail(error, ERROR_USAGE, "--tree and --callers are two reports: choose one");
	if (report->is_tree && report->layout.sort > SORT_PREEMPTED)
		return fail(
			error, ERROR_USAGE,
			"a tree can be sorted by self, total, calls, name, blocked or preempted");
	if ((report->layout.sort == SORT_BLOCKED || report->layout.sort == SORT_PREEMPTED) &&
	    !report->view->trace->has_waits)
		return fail(error, ERROR_FAILED,
		            "%s holds no waits to sort by; record with --waits",
		            report->view->trace->path);
	return true;
}

static int run_report(const struct command *command, char **words, GError **error)
{
	AUTO(view) view = view_new();
	AUTO(options) options = options_new(command);
	struct report report = { .view = view, .layout.sort = (enum sort_key)SORT_UNCHOSEN };
	const struct option_spec specs[] = {
		{ "tree", 0, OPTION_FLAG, &report.is_tree, NULL,
		  "Show a row for each path of calls" },
		{ "callers", 0, OPTION_LIST, &report.callees, "GLOB",
		  "Show who calls these functions" },
		{ "sort", 's', OPTION_CHOICE, &report.layout.sort, SORT_KEYS, "Sort by" },
		{ "top", 'n', OPTION_COUNT, &report.layout.max_rows, "N",
		  "Show only the first N rows" },
		{ "min-time", 0, OPTION_TIME, &report.layout.min_ns, "TIME",
		  "Hide the rows with a smaller total" },
		FORMAT_OPTION(&view->format),
		{ 0 },
	};

	options_add(options, specs);
	view_add_scope_options(view, options);

	bool is_done = view_parse_and_open(view, options, words, error) &&
	               settle_layout(&report, error) && print_report(&report, error);

	if (is_done)
		view_say_notes(view);
	g_strfreev(report.callees);
	return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command report_command = {
	.name = "report",
	.operands = "[FILE]",
	.summary = "Show where the time went, by function, by caller or as a tree",
	.examples = "  probewire report --sort total --top 20\n"
		    "  probewire report --tree --min-time 1ms\n"
		    "  probewire report --callers malloc\n"
		    "  probewire report app.trace --since 2s --until 2.5s --format json\n",
	.run = run_report,
};

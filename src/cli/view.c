#include "cli/view.h"

#include <unistd.h>

#include "analysis/slowest.h"
#include "base/error.h"
#include "base/message.h"
#include "base/units.h"

enum {
	MAX_NOTES = 3
};

struct view *view_new(void)
{
	struct view *view = g_new(struct view, 1);

	*view = (struct view){ .scope = WHOLE_SCOPE };
	return view;
}

void view_free(struct view *view)
{
	g_clear_pointer(&view->document, document_free);
	g_clear_pointer(&view->out, output_free);
	g_clear_pointer(&view->trace, trace_free);
	scope_clear(&view->scope);
	g_free(view);
}

void view_add_scope_options(struct view *view, struct options *options)
{
	struct scope *scope = &view->scope;
	const struct option_spec specs[] = {
		{ "function", 'f', OPTION_LIST, &scope->functions, "GLOB",
		  "Show only these functions" },
		{ "notrace", 0, OPTION_LIST, &scope->excluded, "GLOB", "Hide these functions" },
		{ "under", 0, OPTION_LIST, &scope->under, "GLOB",
		  "Show only these functions and what they call" },
		{ "depth", 0, OPTION_COUNT, &scope->depth, "N", "Show only the outer N levels" },
		{ "thread", 't', OPTION_LIST, &scope->threads, "TID|NAME",
		  "Show only these threads" },
		{ "process", 'p', OPTION_LIST, &scope->processes, "PID|NAME",
		  "Show only these processes" },
		{ "since", 0, OPTION_TIME, &scope->since_ns, "TIME",
		  "Start this far into the trace" },
		{ "until", 0, OPTION_TIME, &scope->until_ns, "TIME",
		  "End this far into the trace" },
		{ "slowest", 0, OPTION_LIST, &scope->slowest, "GLOB",
		  "Show only the longest call of these functions" },
		{ "raw", 0, OPTION_FLAG, &scope->is_raw, NULL,
		  "Leave the probes' cost in the times" },
		{ "parameters", 0, OPTION_FLAG, &view->shows_parameters, NULL,
		  "Show the parameter types in C++ names" },
		{ 0 },
	};

	options_add(options, specs);
}

bool view_check_scope(const struct view *view, GError **error)
{
	if (view->scope.since_ns >= view->scope.until_ns)
		return fail(
			error, ERROR_USAGE,
			"--until must be later than --since; both count from the trace's start");
	if (view->scope.depth == 0)
		return fail(error, ERROR_USAGE, "--depth must be 1 or more");
	return true;
}

bool view_open(struct view *view, const char *path, int output_fd, GError **error)
{
	view->trace = trace_open(path, error);
	if (!view->trace || !scope_narrow_to_slowest(&view->scope, view->trace, error))
		return false;
	view->trace->name_style = view->shows_parameters ? NAME_WITH_PARAMETERS : NAME_SHORT;
	view->out = output_new(output_fd);
	view->document = document_new(view->out, view->format);
	return true;
}

bool view_parse_and_open(struct view *view, struct options *options, char **words, GError **error)
{
	char **operands = options_parse(options, words, error);

	if (!operands)
		return false;
	if (operands[0] && operands[1])
		return fail(error, ERROR_USAGE, "'%s' is one file too many: name one trace",
		            operands[1]);
	return view_check_scope(view, error) &&
	       view_open(view, operands[0] ?: DEFAULT_TRACE, STDOUT_FILENO, error);
}

void mention_damage(const struct trace *trace)
{
	if (!trace_is_complete(trace))
		say("%s is incomplete, and only what it holds is shown: %s%s", trace->path,
		    (char *)trace->problems->pdata[0],
		    trace->problems->len > 1 ? "; 'probewire check' lists the rest" : "");
}

bool view_finish(struct view *view, uint64_t lost_events, GError **error)
{
	if (!document_finish(view->document, error))
		return false;
	mention_damage(view->trace);
	if (lost_events)
		say("the recording lost %s, so counts are too low; unless a note gives another "
		    "cause, record with a larger --buffer or with --overflow wait",
		    format_counted(lost_events, "event").text);
	return true;
}

void view_say_notes(const struct view *view)
{
	const GPtrArray *notes = view->trace->notes;

	for (size_t i = 0; i < MIN(notes->len, MAX_NOTES); i++)
		say("when recording: %s", (char *)notes->pdata[i]);
	if (notes->len > MAX_NOTES)
		say("'probewire info' lists the other notes");
}

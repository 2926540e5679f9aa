#include <stdlib.h>

#include "analysis/census.h"
#include "base/escape.h"
#include "base/units.h"
#include "cli/view.h"
#include "present/progress.h"

static void print_verdict(struct output *out, const struct trace *trace,
                          const struct census *census)
{
	append_printable(out->text, trace->path);
	g_string_append_printf(out->text, " is %s: %s calls, %s events lost\n",
	                       trace_is_complete(trace) ? "whole and consistent" : "incomplete",
	                       format_count(census->calls).text,
	                       format_count(census->lost_events).text);
	for (size_t i = 0; i < trace->problems->len; i++)
		g_string_append_printf(out->text, "  %s\n", (char *)trace->problems->pdata[i]);
}

static int run_check(const struct command *command, char **words, GError **error)
{
	AUTO(view) view = view_new();
	AUTO(options) options = options_new(command);

	if (!view_parse_and_open(view, options, words, error))
		return EXIT_FAILURE;

	g_autofree struct census *census = take_census(view->trace, show_progress, error);

	if (!census)
		return EXIT_FAILURE;
	print_verdict(view->out, view->trace, census);
	return output_finish(view->out, error) && trace_is_complete(view->trace) ? EXIT_SUCCESS
	                                                                         : EXIT_FAILURE;
}

const struct command check_command = {
	.name = "check",
	.operands = "[FILE]",
	.summary = "Read all of a trace, and exit 0 only if it is whole and consistent",
	.examples = "  probewire check\n"
		    "  zstd -dc app.trace.zst | probewire check -\n",
	.run = run_check,
};

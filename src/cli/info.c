#include <stdlib.h>

#include "cli/view.h"
#include "present/progress.h"
#include "present/summary.h"

static int run_info(const struct command *command, char **words, GError **error)
{
	AUTO(view) view = view_new();
	AUTO(options) options = options_new(command);

	options_add(options, (struct option_spec[]){ FORMAT_OPTION(&view->format), { 0 } });
	if (!view_parse_and_open(view, options, words, error))
		return EXIT_FAILURE;

	g_autofree struct census *census = take_census(view->trace, show_progress, error);

	if (!census)
		return EXIT_FAILURE;
	print_summary(view->document, view->trace, census);
	return view_finish(view, census->lost_events, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command info_command = {
	.name = "info",
	.operands = "[FILE]",
	.summary = "Show what a trace holds: command, sites, processes, threads and modules",
	.examples = "  probewire info\n"
		    "  probewire info app.trace --format json\n",
	.run = run_info,
};

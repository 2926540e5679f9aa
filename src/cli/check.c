#include <stdlib.h>

#include "analysis/census.h"
#include "analysis/heap/summary.h"
#include "base/escape.h"
#include "base/units.h"
#include "cli/view.h"
#include "present/progress.h"

static void print_verdict(struct output *out, const struct trace *trace,
                          const struct census *census, uint64_t heap_errors)
{
	append_printable(out->text, trace->path);
	g_string_append_printf(out->text, " is %s: %s, %s lost\n",
	                       !trace_is_complete(trace) ? "incomplete"
	                       : heap_errors             ? "whole but inconsistent"
	                                                 : "whole and consistent",
	                       format_counted(census->calls, "call").text,
	                       format_counted(census->lost_events, "event").text);
	if (heap_errors)
		g_string_append_printf(
			out->text, "  heap errors: %s; 'probewire heap --by error' shows them\n",
			format_count(heap_errors).text);
	for (size_t i = 0; i < trace->problems->len; i++)
		g_string_append_printf(out->text, "  %s\n", (char *)trace->problems->pdata[i]);
}

/* A free that does not fit its block leaves the trace whole, but not consistent. */
static bool check_heap(struct trace *trace, uint64_t *errors, GError **error)
{
	struct heap_query query = { .until_ns = UINT64_MAX, .on_progress = show_progress };
	AUTO(heap_summary) summary = heap_summarise(trace, &query, error);

	*errors = summary ? heap_error_count(summary) : 0;
	return summary;
}

static int run_check(const struct command *command, char **words, GError **error)
{
	AUTO(view) view = view_new();
	AUTO(options) options = options_new(command);

	if (!view_parse_and_open(view, options, words, error))
		return EXIT_FAILURE;

	g_autofree struct census *census = take_census(view->trace, show_progress, error);
	uint64_t heap_errors = 0;

	if (!census ||
	    (view->trace->heap.is_traced && !check_heap(view->trace, &heap_errors, error)))
		return EXIT_FAILURE;
	print_verdict(view->out, view->trace, census, heap_errors);
	return output_finish(view->out, error) && trace_is_complete(view->trace) && !heap_errors
	               ? EXIT_SUCCESS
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

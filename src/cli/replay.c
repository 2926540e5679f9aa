#include <stdlib.h>
#include <unistd.h>

#include "base/message.h"
#include "cli/view.h"
#include "present/deaths.h"
#include "present/progress.h"
#include "present/replay.h"

/* The call graph ends with these itself. */
static void mention_deaths(const struct trace *trace)
{
	for (uint32_t id = 0; id < trace->processes->len; id++) {
		g_autofree char *death = describe_death(trace_process(trace, id));

		if (death)
			say("%s", death);
	}
}

static bool print_replay(struct view *view, struct replay *replay, GError **error)
{
	bool is_graph = view->format == FORMAT_TABLE;
	/* A bar would draw over the lines, or over the pager that they are piped to. */
	bool has_bar = lseek(STDOUT_FILENO, 0, SEEK_CUR) >= 0;
	enum event_order order =
		is_graph && !replay->shows_returns ? ORDER_BY_TIME_LEAVES_WHOLE : ORDER_BY_TIME;
	AUTO(cursor)
	cursor = scope_cursor(&view->scope, view->trace, order, has_bar ? show_progress : NULL);

	replay->trace = view->trace;
	replay->cursor = cursor;
	replay->out = view->out;
	replay->until_ns = scope_until_ns(&view->scope, view->trace);
	if (!(is_graph ? print_call_graph(replay, error)
	               : print_event_rows(replay, view->document, error)) ||
	    !view_finish(view, cursor_lost_events(cursor), error))
		return false;
	view_say_notes(view);
	if (!is_graph)
		mention_deaths(view->trace);
	return true;
}

static int run_replay(const struct command *command, char **words, GError **error)
{
	AUTO(view) view = view_new();
	AUTO(options) options = options_new(command);
	struct replay replay = { 0 };
	const struct option_spec specs[] = {
		{ "returns", 0, OPTION_FLAG, &replay.shows_returns, NULL,
		  "Show each return as caller+0x22/0x50 -> callee (1396 ns)" },
		{ "time", 0, OPTION_FLAG, &replay.shows_times, NULL,
		  "Show how far into the trace each line is" },
		{ "min-time", 0, OPTION_TIME, &replay.min_ns, "TIME",
		  "Hide the calls that are shorter" },
		FORMAT_OPTION(&view->format),
		{ 0 },
	};

	options_add(options, specs);
	view_add_scope_options(view, options);
	if (!view_parse_and_open(view, options, words, error) ||
	    !print_replay(view, &replay, error))
		return EXIT_FAILURE;
	return EXIT_SUCCESS;
}

const struct command replay_command = {
	.name = "replay",
	.operands = "[FILE]",
	.summary = "Show the calls in order, indented, with their durations",
	.examples = "  probewire replay --min-time 1ms\n"
		    "  probewire replay --under handle_request --depth 3\n"
		    "  probewire replay --thread worker --since 1.5s --until 1.501s --time\n"
		    "  probewire replay --returns -f 'parse_*'\n",
	.run = run_replay,
};

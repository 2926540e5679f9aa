/* top.c: `probewire top`, a live table of a running program's functions. */
#include "monitor/top.h"

#include <locale.h>
#include <sys/wait.h>

#include "base/error.h"
#include "cli/aggregating.h"
#include "cli/selection_options.h"
#include "cli/startup_modules.h"
#include "present/terminal.h"

static bool parse(struct options *options, char **words, struct launch *launch,
                  struct aggregation_options *session, GError **error)
{
	struct top_watcher *watcher = (struct top_watcher *)session->watcher;

	options_add_selection(options, &session->selection);
	options_add(options, (struct option_spec[]){
				     PID_OPTION(&launch->pid),
				     KERNEL_OPTION(&session->selection.kernel),
				     { "sort", 0, OPTION_CHOICE, &watcher->dashboard.order,
	                               RANK_CHOICES, "The first order (self)" },
				     { "interval", 0, OPTION_TIME, &watcher->interval_ns, "T",
	                               "Update this often (1s)" },
				     { 0 },
			     });
	launch->command = options_parse(options, words, error);
	if (!launch->command ||
	    !check_aggregation_target(
		    launch, session->selection.kernel, session->selection.functions,
		    session->selection.kernel ? "probewire top --kernel -f 'vfs_*'"
					      : "probewire top",
		    error))
		return false;
	if (session->selection.wanted || session->selection.events)
		return fail(
			error, ERROR_USAGE,
			"--under and -e need a trace; use 'probewire record', or select with -f");

	g_auto(GStrv) running = launch->pid ? process_command(launch->pid) : NULL;

	watcher->dashboard.title = g_intern_string(*(running ?: launch->command) ?: "the kernel");
	watcher->watcher.holds_screen = launch->takes_terminal = is_capable_terminal(STDOUT_FILENO);
	return option_check_least(&watcher->interval_ns, MIN_INTERVAL_NS, MIN_INTERVAL_RULE, error);
}

static int run(const struct command *command, char **words, GError **error)
{
	struct top_watcher watcher = top_watcher_new();
	struct aggregation_options session = { .watcher = &watcher.watcher };
	struct launch launch = { .kind = &aggregation_session, .options = &session };
	AUTO(options) options = options_new(command);
	int status = 0;

	setlocale(LC_CTYPE, "");

	bool ran = parse(options, words, &launch, &session, error) &&
	           run_aggregation(&launch, &session, &status, error);
	selection_clear(&session.selection);

	/* That is how `q` ends the program. */
	bool was_quit = launch.takes_terminal && WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM;
	return ran && !was_quit ? launch_exit_status(status) : 0;
}

const struct command top_command = {
	.name = "top",
	.operands = "([--] PROGRAM [ARGS] | -p PID)",
	.summary = "Show a program's functions in a live table",
	.examples = "  probewire top -- ./server --port 8080\n"
		    "  probewire top -p 1234\n"
		    "  probewire top --kernel -f 'vfs_*'\n"
		    "  probewire top -f 'lua*' --sort rate -- lua5.4 bench.lua\n",
	.runs_program = true,
	.run = run,
};

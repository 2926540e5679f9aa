/* hist.c: `probewire hist`, which fills histograms in place while a program runs. */
#include "monitor/hist.h"

#include <locale.h>

#include "aggregate/spec_check.h"
#include "base/error.h"
#include "base/message.h"
#include "cli/aggregating.h"
#include "cli/selection_options.h"
#include "cli/startup_modules.h"
#include "plan/listing.h"

static bool check_point(const GArray *list, const struct spec *spec, const struct point *point,
                        const char *program, GError **error)
{
	bool is_missing, can_serve = spec_check_function(spec, point, list, &is_missing, error);

	if (is_missing)
		say("%s has no function '%s'; looking for it in what that loads or starts", program,
		    point->text);
	return can_serve;
}

/* What is wrong with the program itself is for the launcher to say. */
static bool check_specs(const struct aggregation_options *options, const struct launch *launch,
                        GError **error)
{
	g_auto(GStrv) running = launch->pid ? process_command(launch->pid) : NULL;
	const char *program = *(running ?: launch->command);
	AUTO(planner) planner = planner_new(&options->selection);
	g_autoptr(GPtrArray) modules =
		*options->selection.functions
			? target_modules(planner, launch->command, launch->pid)
			: NULL;

	if (!modules)
		return true;

	g_autoptr(GArray) list =
		planner_list(planner, (const struct module *const *)modules->pdata, modules->len);
	for (guint i = 0; i < options->specs->len; i++) {
		const struct spec *spec = &g_array_index(options->specs, struct spec, i);

		if (!check_point(list, spec, &spec->start, program, error) ||
		    !check_point(list, spec, &spec->end, program, error))
			return false;
	}
	return true;
}

static bool parse(struct options *options, char **words, struct launch *launch, GStrv *specs,
                  struct aggregation_options *session, GError **error)
{
	struct hist_watcher *watcher = (struct hist_watcher *)session->watcher;

	watcher->interval_ns = session->duration_ns = ABSENT;
	options_add(options,
	            (struct option_spec[]){
			    PID_OPTION(&launch->pid),
			    KERNEL_OPTION(&session->selection.kernel),
			    { "trace", 't', OPTION_LIST, specs, "SPEC",
	                      "NAME [bits B] [start X] [end Y] [key FIELD] [value FIELD]" },
			    { "notrace", 0, OPTION_LIST, &session->selection.excluded, "GLOB",
	                      "Never time these functions" },
			    { "lib", 0, OPTION_LIST, &session->selection.libraries, "GLOB",
	                      "Let wildcards match inside these system libraries" },
			    { "output", 'o', OPTION_TEXT, &launch->output, "FILE",
	                      "Write the histograms here (standard output)" },
			    { "format", 0, OPTION_CHOICE, &watcher->printer.format,
	                      "table|json|csv|kstats", "How to print (table)" },
			    { "per-cpu", 0, OPTION_FLAG, &watcher->printer.per_cpu, NULL,
	                      "Show each CPU apart in a table or CSV" },
			    { "interval", 0, OPTION_TIME, &watcher->interval_ns, "T",
	                      "Also print what each T adds" },
			    { "duration", 0, OPTION_TIME, &session->duration_ns, "T",
	                      "Print after T; the program runs on" },
			    { "listen", 0, OPTION_TEXT, &watcher->address, "[ADDRESS:]PORT",
	                      "Serve Prometheus metrics, on loopback by default" },
			    { 0 },
		    });
	options_add_pause(options, &session->selection);
	launch->command = options_parse(options, words, error);
	selection_settle_pause(&session->selection);
	if (!launch->command ||
	    !check_aggregation_target(launch, session->selection.kernel, *specs,
	                              session->selection.kernel
	                                      ? "probewire hist --kernel --trace vfs_read"
	                                      : "probewire hist --trace malloc",
	                              error))
		return false;
	return option_check_least(&watcher->interval_ns, MIN_INTERVAL_NS, MIN_INTERVAL_RULE,
	                          error) &&
	       option_check_least(&session->duration_ns, 1, "--duration must be more than 0",
	                          error);
}

static int run(const struct command *command, char **words, GError **error)
{
	struct hist_watcher watcher = hist_watcher_new();
	struct aggregation_options session = { .watcher = &watcher.watcher };
	struct launch launch = { .kind = &aggregation_session, .options = &session };
	AUTO(options) options = options_new(command);
	g_auto(GStrv) texts = NULL;
	g_autoptr(GArray) specs = NULL;
	int status = 0;

	setlocale(LC_CTYPE, "");

	bool ran = parse(options, words, &launch, &texts, &session, error) &&
	           (session.specs = specs = specs_parse(texts, &session.selection, error)) &&
	           (session.selection.kernel || check_specs(&session, &launch, error)) &&
	           run_aggregation(&launch, &session, &status, error);
	selection_clear(&session.selection);
	return ran ? launch_exit_status(status) : 0;
}

const struct command hist_command = {
	.name = "hist",
	.operands = "([--] PROGRAM [ARGS] | -p PID)",
	.summary = "Show histograms of how long things take",
	.examples =
		"  probewire hist --trace handle_request --trace 'parse_* bits 2' -- ./server\n"
		"  probewire hist --trace processCommand --duration 10s -p 1234\n"
		"  probewire hist --kernel --trace vfs_read --trace 'tcp_*msg' --interval 1s\n"
		"  probewire hist --trace 'held start lock_table end unlock_table' -- ./server\n"
		"  probewire hist --trace 'rpc start net:send end net:reply key id' --listen 9464 "
		"-- ./server\n",
	.runs_program = true,
	.run = run,
};

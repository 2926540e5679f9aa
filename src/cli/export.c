#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"
#include "cli/export_file.h"
#include "cli/view.h"
#include "export/export.h"
#include "present/progress.h"

enum format_trait {
	IS_TIMELINE = 1,
	IS_PROFILE = 2,
	IS_BINARY = 4,
	IS_FOLDER = 8,
};

#define FORMATS "perfetto|chrome|folded|pprof|csv|ctf|heaptrack|html"

/* In the order of FORMATS. */
static const struct format {
	bool (*write)(struct export *job, GError **error);
	unsigned traits;
	const char *endings; /* of file names, as a regular expression */
} formats[] = {
	{ export_perfetto, IS_TIMELINE | IS_BINARY, "\\.(pftrace|perfetto|perfetto-trace)$" },
	{ export_chrome, IS_TIMELINE, "\\.json$" },
	{ export_folded, IS_PROFILE, "\\.folded$" },
	{ export_pprof, IS_PROFILE | IS_BINARY, "\\.(pprof|pb\\.gz)$" },
	{ export_csv, IS_TIMELINE, "\\.csv$" },
	{ export_ctf, IS_TIMELINE | IS_FOLDER, "\\.ctf/?$" },
	{ export_heaptrack, 0, "\\.heaptrack(\\.gz)?$" },
	{ export_html, 0, "\\.html?$" },
};

static const struct format *choose_format(unsigned choice, const struct export *job, GError **error)
{
	for (unsigned i = 0; i < G_N_ELEMENTS(formats) && choice == G_N_ELEMENTS(formats); i++)
		if (g_regex_match_simple(formats[i].endings, job->path,
		                         G_REGEX_CASELESS | G_REGEX_RAW, 0))
			choice = i;
	if (choice == G_N_ELEMENTS(formats))
		fail(error, ERROR_USAGE, "choose a format with --to " FORMATS);
	else if (job->min_ns && !(formats[choice].traits & IS_TIMELINE))
		fail(error, ERROR_USAGE,
		     "--min-time is for timelines: perfetto, chrome, csv and ctf");
	else if (job->measure != WEIGHT_KINDS && !(formats[choice].traits & IS_PROFILE))
		fail(error, ERROR_USAGE, "--measure is for profiles: folded and pprof");
	else if (formats[choice].traits & IS_FOLDER && g_str_equal(job->path, "-"))
		fail(error, ERROR_USAGE, "a CTF trace is a folder: name one with -o");
	else
		return &formats[choice];
	return NULL;
}

static bool is_same_file(const char *path, int fd)
{
	struct stat named, opened;

	return stat(path, &named) == 0 && fstat(fd, &opened) == 0 &&
	       named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

/* Returns -1 on failure. */
static int open_output(const struct export *job, const struct format *format, GError **error)
{
	if (is_same_file(job->path, job->trace->fd)) {
		fail(error, ERROR_USAGE, "%s is the trace itself; name another file with -o",
		     job->path);
		return -1;
	}

	int fd = export_file_open(job->path, job->trace->has_kernel, error);

	if (format->traits & IS_BINARY && isatty(fd)) {
		fail(error, ERROR_USAGE,
		     "this format is not text, so it cannot go to a terminal; name a file with -o");
		fd_clear(&fd);
	}
	return fd;
}

static bool write_export(struct view *view, struct export *job, const struct format *format,
                         GError **error)
{
	bool is_folder = format->traits & IS_FOLDER;
	AUTO_FD int fd = is_folder ? -1 : open_output(job, format, error);

	if (fd < 0 && !is_folder)
		return false;
	signal(SIGXFSZ, SIG_IGN);
	*view->out = (struct output){ .text = view->out->text, .fd = fd };
	job->out = view->out;
	job->selection = scope_options(&view->scope, view->trace);
	job->selection.on_progress = isatty(fd) ? NULL : show_progress;

	bool is_written = format->write(job, error) && view_finish(view, job->lost_events, error) &&
	                  export_file_keep(job->path, error);

	scope_options_clear(&job->selection);
	if (is_written)
		view_say_notes(view);
	export_file_discard();
	return is_written;
}

static int run_export(const struct command *command, char **words, GError **error)
{
	AUTO(view) view = view_new();
	AUTO(options) options = options_new(command);
	struct export job = { .path = "-", .measure = WEIGHT_KINDS };
	unsigned choice = G_N_ELEMENTS(formats);
	const struct option_spec specs[] = {
		{ "to", 0, OPTION_CHOICE, &choice, FORMATS, "The format (by the ending of OUT)" },
		{ "output", 'o', OPTION_TEXT, &job.path, "OUT",
		  "Where to write (standard output)" },
		{ "measure", 'm', OPTION_CHOICE, &job.measure, WEIGHTS,
		  "What weighs a stack in a profile (time, or bytes if no calls were traced)" },
		{ "min-time", 0, OPTION_TIME, &job.min_ns, "TIME",
		  "Leave shorter calls out of a timeline" },
		{ "viewer-limit", 0, OPTION_SIZE, &job.viewer_bytes, "SIZE",
		  "Warn of a larger timeline (2G for perfetto, 512M for chrome)" },
		{ 0 },
	};

	options_add(options, specs);
	view_add_scope_options(view, options);
	if (!view_parse_and_open(view, options, words, error))
		return EXIT_FAILURE;

	const struct format *format = choose_format(choice, &job, error);

	job.trace = view->trace;
	/* The kernel hides its addresses from other users. */
	if (job.trace->has_kernel)
		umask(0077);
	if (job.measure == WEIGHT_KINDS)
		job.measure = job.trace->heap.is_traced && !job.trace->sites->len ? WEIGHT_BYTES
		                                                                  : WEIGHT_TIME;
	return format && write_export(view, &job, format, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command export_command = {
	.name = "export",
	.operands = "[FILE]",
	.summary = "Write a trace as a web page, or for Perfetto, pprof and other tools",
	.examples = "  probewire export -o report.html\n"
		    "  probewire export --to perfetto -o run.pftrace --since 2s --until 2.001s\n"
		    "  probewire export --to folded --measure calls | flamegraph.pl > calls.svg\n",
	.run = run_export,
};

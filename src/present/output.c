#include "present/output.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/io.h"
#include "present/terminal.h"

struct output *output_new(int fd)
{
	struct output *out = g_new0(struct output, 1);
	const char *no_colour = getenv("NO_COLOR");
	bool is_terminal = is_capable_terminal(fd);

	out->text = g_string_new(NULL);
	out->fd = fd;
	out->has_colour = is_terminal && !(no_colour && *no_colour);
	out->wants_pager = is_terminal && fd == STDOUT_FILENO;
	return out;
}

static void close_pager(struct output *out)
{
	if (out->pager)
		pclose(g_steal_pointer(&out->pager));
}

void output_free(struct output *out)
{
	close_pager(out);
	g_string_free(out->text, true);
	g_free(out);
}

static bool is_installed(const char *command_line)
{
	g_auto(GStrv) words = NULL;

	if (!g_shell_parse_argv(command_line, NULL, &words, NULL))
		return false;

	g_autofree char *path = g_find_program_in_path(words[0]);

	return path;
}

static void start_pager(struct output *out)
{
	const char *pager = getenv("PAGER") ?: "less";

	out->wants_pager = false;
	if (!is_installed(pager))
		return;
	g_setenv("LESS", "FRX", false); /* Leave at once if it fits, and show colour. */
	out->pager = popen(pager, "we");
	if (!out->pager)
		return;
	out->fd = fileno(out->pager);
	/* The pager owns the terminal now, and we must outlive it. */
	signal(SIGINT, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
}

void output_flush(struct output *out)
{
	if (out->fd == OUTPUT_IN_MEMORY)
		return;
	if (out->wants_pager && out->text->len > 0)
		start_pager(out);
	if (!out->error && !write_fully(out->fd, out->text->str, out->text->len))
		out->error = errno;
	g_string_truncate(out->text, 0);
}

bool output_finish(struct output *out, GError **error)
{
	output_flush(out);
	close_pager(out);
	errno = out->error;
	return errno == 0 || errno == EPIPE || fail_errno(error, "cannot write the output");
}

void output_escape_sequence(struct output *out, enum style style)
{
	static const char *const sequences[] = {
		[STYLE_PLAIN] = "\033[0m",   [STYLE_HEADING] = "\033[1m", [STYLE_FAINT] = "\033[2m",
		[STYLE_NOTICE] = "\033[33m", [STYLE_ALERT] = "\033[31m",
	};

	output_text(out, sequences[style]);
}

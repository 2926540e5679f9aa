/* main.c: finds the command, runs it, prints its error and chooses the exit status. */
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/message.h"
#include "cli/help.h"

enum {
	EXIT_USAGE = 2,
	EXIT_TRACER_FAILED = 125,
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
};

/* In the order of the help. The one with no name takes every other first word. */
static const struct command *const commands[] = {
	&bare_command, &record_command, &list_command, &report_command, &replay_command,
	&heap_command, &hist_command,   &top_command,  &export_command, &diff_command,
	&info_command, &check_command,  &ctl_command,  &mount_command,  NULL,
};

static const struct command *find_command(const char *name)
{
	const struct command *const *command = commands;

	while (*command && g_strcmp0((*command)->name, name) != 0)
		command++;
	return *command;
}

static int exit_status_of(const struct command *command, const GError *error)
{
	int code = error->domain == PROBEWIRE_ERROR ? error->code : ERROR_FAILED;

	if (!command->runs_program)
		return code == ERROR_USAGE ? EXIT_USAGE : EXIT_FAILURE;
	if (code == ERROR_CANNOT_RUN)
		return EXIT_CANNOT_RUN;
	return code == ERROR_NOT_FOUND ? EXIT_NOT_FOUND : EXIT_TRACER_FAILED;
}

static int run(const struct command *command, char **words)
{
	g_autoptr(GError) error = NULL;
	int status = command->run(command, words, &error);

	if (!error)
		return status;
	if (!g_error_matches(error, PROBEWIRE_ERROR, ERROR_TOLD))
		say("%s", error->message);
	return exit_status_of(command, error);
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		print_overview(stderr, commands);
		return EXIT_USAGE;
	}
	if (g_strv_contains((const char *[]){ "--version", "-V", NULL }, argv[1])) {
		puts("probewire " PROBEWIRE_VERSION);
		return EXIT_SUCCESS;
	}
	if (g_strv_contains((const char *[]){ "--help", "-h", "help", NULL }, argv[1])) {
		if (argv[2] && find_command(argv[2]))
			return run(find_command(argv[2]), (char *[]){ "--help", NULL });
		print_overview(stdout, commands);
		return EXIT_SUCCESS;
	}
	if (g_str_equal(argv[1], "--help-json")) {
		print_overview_as_json(commands);
		return EXIT_SUCCESS;
	}

	const struct command *command = find_command(argv[1]) ?: find_command(NULL);

	if (!command) {
		say("'%s' is not a command; see 'probewire --help'", argv[1]);
		return EXIT_USAGE;
	}
	return run(command, argv + (command->name ? 2 : 1));
}

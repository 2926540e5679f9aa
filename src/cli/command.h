/* command.h: the commands. Each is defined in a file of its own and listed in main.c. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct command {
	const char *name;     /* NULL for the bare form, `probewire PROGRAM` */
	const char *operands; /* for the usage line: "[FILE]" */
	const char *summary;  /* one line, with no full stop */
	const char *examples; /* lines indented by two spaces */

	/* Its options end at the first operand, and its own failures exit 125. */
	bool runs_program;

	/*
	 * Takes the words after the command's name, which last as long as the process. Returns the
	 * exit status; if it sets `error`, main() prints that and derives the status from it.
	 */
	int (*run)(const struct command *command, char **words, GError **error);
};

extern const struct command bare_command;
extern const struct command record_command;
extern const struct command list_command;
extern const struct command report_command;
extern const struct command replay_command;
extern const struct command heap_command;
extern const struct command export_command;
extern const struct command diff_command;
extern const struct command info_command;
extern const struct command check_command;
extern const struct command hist_command;
extern const struct command top_command;
extern const struct command ctl_command;
extern const struct command mount_command;

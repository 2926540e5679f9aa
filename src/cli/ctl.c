/* ctl.c: `probewire ctl`, which gives one command to a running session. */
#include <stdlib.h>

#include "base/error.h"
#include "base/io.h"
#include "cli/options.h"
#include "session/control/client.h"

static bool control(struct options *options, char **words, GError **error)
{
	struct control_address address;
	pid_t pid = 0;

	options_add(options, (struct option_spec[]){ SESSION_OPTION(&pid), { 0 } });
	words = options_parse(options, words, error);
	if (!words)
		return false;
	if (!pid || !*words)
		return fail(error, ERROR_USAGE,
		            "name a process and a command, as in 'probewire ctl -p 1234 status'");
	if (!control_find(pid, &address, error))
		return false;

	g_autoptr(GString) reply = control_ask(&address, (const char *const *)words, -1, error);
	return reply && (write_fully(STDOUT_FILENO, reply->str, reply->len) ||
	                 fail_errno(error, "cannot write the reply"));
}

static int run(const struct command *command, char **words, GError **error)
{
	AUTO(options) options = options_new(command);

	return control(options, words, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command ctl_command = {
	.name = "ctl",
	.operands = "-p PID COMMAND...",
	.summary = "Change what is being traced in a running process",
	.examples = "  probewire ctl -p 1234 help\n"
		    "  probewire ctl -p 1234 filter 'parse_*' '!parse_digit'\n"
		    "  probewire ctl -p 1234 enable 'net:send if bytes > 4096'\n"
		    "  probewire ctl -p 1234 trace handle_request bits 2\n"
		    "  probewire ctl -p 1234 off\n",
	.run = run,
};

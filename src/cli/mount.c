/* mount.c: `probewire mount`, which offers the commands of `ctl` as files. */
#include "mount/mount.h"

#include <stdlib.h>

#include "base/error.h"
#include "cli/options.h"

static int run(const struct command *command, char **words, GError **error)
{
	AUTO(options) options = options_new(command);
	struct control_address address;
	pid_t pid = 0;

	options_add(options, (struct option_spec[]){ SESSION_OPTION(&pid), { 0 } });
	words = options_parse(options, words, error);
	if (!words)
		return EXIT_FAILURE;
	if (!pid || g_strv_length(words) != 1) {
		fail(error, ERROR_USAGE,
		     "name a process and a folder, as in 'probewire mount -p 1234 tracing'");
		return EXIT_FAILURE;
	}
	return control_find(pid, &address, error) && mount_session(&address, *words, error)
	               ? EXIT_SUCCESS
	               : EXIT_FAILURE;
}

const struct command mount_command = {
	.name = "mount",
	.operands = "-p PID DIR",
	.summary = "Control a running process's tracing through files, as with tracefs",
	.examples = "  probewire mount -p 1234 tracing &\n"
		    "  echo 'parse_*' > tracing/set_ftrace_filter; cat tracing/trace_pipe\n"
		    "  echo 'trace handle_request' > tracing/kstats/_control\n",
	.run = run,
};

#include "cli/aggregating.h"

#include <unistd.h>

#include "base/error.h"
#include "cli/startup_modules.h"
#include "kernel/object.h"
#include "session/alone.h"

bool check_aggregation_target(const struct launch *launch, bool has_kernel, bool has_selection,
                              const char *example, GError **error)
{
	if (!has_kernel || launch->pid || *launch->command)
		return check_target(launch->command, launch->pid, example, error);
	return has_selection ||
	       fail(error, ERROR_USAGE,
	            "say what to measure in the kernel, as in \"%s\", or name a program", example);
}

bool run_aggregation(struct launch *launch, struct aggregation_options *options, int *status,
                     GError **error)
{
	launch->watches_kernel = options->selection.kernel;
	if (launch->watches_kernel && !kernel_check(error))
		return false;
	if (launch->watches_kernel && !*launch->command) {
		options->scope = (struct kernel_scope){ launch->pid ? SCOPE_PROCESS : SCOPE_SYSTEM,
			                                launch->pid };
		return run_alone(launch, error);
	}
	options->scope = (struct kernel_scope){ SCOPE_PROGRAM, getpid() };
	return launch_program(launch, status, error);
}

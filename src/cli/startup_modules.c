#include "cli/startup_modules.h"

#include <string.h>

#include "base/error.h"
#include "base/message.h"
#include "binary/dependencies.h"
#include "binary/program.h"
#include "session/attach/tracee.h"

char *find_program(const char *name)
{
	g_autofree char *found = strchr(name, '/') ? NULL : g_find_program_in_path(name);

	return program_behind_scripts("", found ?: name);
}

GPtrArray *startup_modules(struct planner *planner, const char *path, GError **error)
{
	const struct module *program = planner_module(planner, path, path, error);

	if (!program)
		return NULL;

	g_autoptr(GError) problem = NULL;
	g_auto(GStrv) libraries = program_dependencies(path, &problem);
	g_autoptr(GPtrArray) modules = g_ptr_array_new();

	if (!libraries)
		say("%s; looking only at its own functions", problem->message);
	g_ptr_array_add(modules, (void *)program);
	for (char **library = libraries; library && *library; library++) {
		const struct module *module = planner_module(planner, *library, *library, error);

		if (!module)
			return NULL;
		if (module != program)
			g_ptr_array_add(modules, (void *)module);
	}
	return g_steal_pointer(&modules);
}

GPtrArray *target_modules(struct planner *planner, char **command, pid_t pid)
{
	g_autofree char *path = pid ? NULL : find_program(command[0]);

	return pid ? running_modules(planner, pid, NULL) : startup_modules(planner, path, NULL);
}

bool check_target(char **command, pid_t pid, const char *example, GError **error)
{
	if (pid && *command)
		return fail(error, ERROR_USAGE,
		            "-p attaches to a process that runs already; leave out that or '%s'",
		            *command);
	return pid || *command ||
	       fail(error, ERROR_USAGE,
	            "name a program or a running process, as in '%s -- ./server' or '%s -p PID'",
	            example, example);
}

GStrv process_command(pid_t pid)
{
	g_autofree char *path = task_file(task_living(pid), "cmdline"), *text = NULL;
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	size_t size = 0;

	g_file_get_contents(path, &text, &size, NULL);
	g_strv_builder_add(words, size ? text : "?");
	/* A server that has changed its title leaves a row of zeros behind. */
	for (size_t at = size ? strlen(text) + 1 : 0; at < size; at += strlen(text + at) + 1)
		if (text[at])
			g_strv_builder_add(words, text + at);
	return g_strv_builder_end(words);
}

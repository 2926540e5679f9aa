#include "cli/startup_modules.h"

#include <string.h>

#include "base/message.h"
#include "binary/dependencies.h"
#include "binary/program.h"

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

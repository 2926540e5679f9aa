#include "session/loaded.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <stdlib.h>

#include "plan/special.h"
#include "session/attach/tracee.h"

enum {
	LISTS = 64,
	START_TIME_FIELD = 20,
};

struct loaded_list {
	pid_t pid;
	uint64_t start_time; /* tells it from an earlier process with that pid */
	size_t count;
	uint64_t *dynamics;
	const struct module **modules;
};

struct loaded_lists {
	struct session *session;
	struct loaded_list by_pid[LISTS];
};

struct loaded_lists *loaded_lists_new(struct session *session)
{
	struct loaded_lists *lists = g_new0(struct loaded_lists, 1);

	lists->session = session;
	return lists;
}

void loaded_lists_free(struct loaded_lists *lists)
{
	for (size_t i = 0; i < LISTS; i++) {
		g_free(lists->by_pid[i].dynamics);
		g_free(lists->by_pid[i].modules);
	}
	g_free(lists);
}

static bool prepare(struct planner *planner, const char *name, bool is_program)
{
	g_autofree char *path = realpath(name, NULL); /* as its mapping will have it */
	const struct module *module = path ? planner_module(planner, path, path, NULL) : NULL;

	if (module)
		planner_prepare(planner, module, is_program);
	return module;
}

void loaded_expect(struct loaded_lists *lists, const char *program)
{
	struct session *session = lists->session;
	Dl_info libc; /* ours, for which the runtime was built too */

	if (prepare(session->planner, program, true) &&
	    prepare(session->planner, session->memory->bulletin->runtime_path, false) &&
	    dladdr(gnu_get_libc_version(), &libc))
		prepare(session->planner, libc.dli_fname, false);
}

/* The kernel says which file it is, so a process cannot name one that it has not mapped. */
static const struct module *identify(struct session *session, struct task task,
                                     const GArray *mappings, const struct loaded_module *loaded)
{
	const struct mapping *mapping = mapping_at(mappings, loaded->dynamic);
	g_autoptr(GError) error = NULL;

	if (!mapping || *mapping->path != '/')
		return NULL; /* The vDSO. */

	/* An attached process has a copy of the runtime, which only root could open. */
	const char *runtime = session->memory->bulletin->runtime_path;
	const struct module *module =
		g_str_has_prefix(mapping->path, "/memfd:" RUNTIME_LIBRARY_NAME)
			? planner_module(session->planner, runtime, "/" RUNTIME_LIBRARY_NAME,
	                                 &error)
			: mapped_module(session->planner, task, mapping, &error);

	if (!module && loaded->is_new && task_runs(task))
		session_note(session, "%s is not traced: %s", mapping->path, error->message);
	return module;
}

/* Cuts the process's list down to the first modules that are as they were. */
static struct loaded_list *recall(struct loaded_lists *lists, pid_t pid,
                                  const struct loaded_module *loaded, size_t count)
{
	struct loaded_list *list = &lists->by_pid[(unsigned)pid % LISTS];
	g_autofree char *stat = task_stat((struct task){ pid, pid }, START_TIME_FIELD);
	uint64_t start_time = stat ? g_ascii_strtoull(stat, NULL, 10) : 0;
	size_t kept = 0;

	if (stat && list->pid == pid && list->start_time == start_time)
		while (kept < MIN(count, list->count) && !loaded[kept].is_new &&
		       loaded[kept].dynamic == list->dynamics[kept])
			kept++;
	*list = (struct loaded_list){ pid, start_time, kept,
		                      g_renew(uint64_t, list->dynamics, count),
		                      g_renew(const struct module *, list->modules, count) };
	return list;
}

bool loaded_identify(struct loaded_lists *lists, struct task task,
                     const struct loaded_module *loaded, size_t count,
                     const struct module *const **modules)
{
	struct loaded_list *list = recall(lists, task.pid, loaded, count);
	uint64_t highest = 0;

	for (size_t i = list->count; i < count; i++)
		highest = MAX(highest, loaded[i].dynamic);

	/* A new library mostly lies below all the others. */
	g_autoptr(GArray) mappings = task_mappings_up_to(task, highest);

	for (; mappings && list->count < count; list->count++) {
		list->dynamics[list->count] = loaded[list->count].dynamic;
		list->modules[list->count] =
			identify(lists->session, task, mappings, &loaded[list->count]);
	}
	*modules = list->modules;
	return mappings;
}

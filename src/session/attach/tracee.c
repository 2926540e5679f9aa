#include "session/attach/tracee.h"

#include <fcntl.h>
#include <link.h>

#include "arch/arch.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/message.h"
#include "binary/dynamic.h"
#include "plan/special.h"

#define DELETED " (deleted)"

enum {
	MAX_LINKS = 1 << 16 /* a longer list of modules is a loop */
};

static int yama_scope(void)
{
	g_autofree char *text = NULL;

	return g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &text, NULL, NULL)
	               ? *text - '0'
	               : 0;
}

static char *cause_of_refusal(struct task task)
{
	pid_t tracer = task_status(task, "TracerPid");
	g_autofree char *name = task_name((struct task){ tracer, tracer });
	int scope = yama_scope();

	if (tracer > 0)
		return g_strdup_printf("%s (%d) is tracing it with ptrace; detach that first",
		                       name ?: "another process", tracer);
	if (scope == 3)
		return g_strdup(
			"kernel.yama.ptrace_scope is 3, which forbids ptrace until the next "
			"boot; start the program under probewire instead");
	if (geteuid() == 0)
		return g_strdup("ptrace is refused; in a container, add the capability SYS_PTRACE");
	if (task_user(task) != geteuid())
		return g_strdup_printf("it belongs to user %u, so ptrace is refused; run probewire "
		                       "as that user, or with sudo",
		                       task_user(task));
	if (scope)
		return g_strdup_printf("kernel.yama.ptrace_scope is %d, so ptrace is refused; run "
		                       "probewire with sudo, or set that sysctl to 0",
		                       scope);
	return g_strdup("ptrace is refused, as it is for a process that has changed its user, has "
	                "capabilities or is not dumpable; run probewire with sudo");
}

bool tracee_explain_refusal(const struct tracee *tracee, pid_t tid, GError **error)
{
	struct task task = { tracee->task.pid, tid };

	if (errno != EPERM && errno != EACCES)
		return fail_errno(error, "cannot attach to %s", tracee->title);

	g_autofree char *cause = cause_of_refusal(task);
	return fail(error, ERROR_FAILED, "cannot attach to %s: %s", tracee->title, cause);
}

bool tracee_check_thawed(const struct tracee *tracee, GError **error)
{
	return !task_is_frozen(tracee->task) ||
	       fail(error, ERROR_FAILED, "%s is frozen; thaw its cgroup, or unpause its container",
	            tracee->title);
}

bool tracee_check_running(const struct tracee *tracee, pid_t tid, GError **error)
{
	if (task_is_stopped((struct task){ tracee->task.pid, tid }))
		return fail(error, ERROR_FAILED, "%s is stopped; continue it with 'kill -CONT %d'",
		            tracee->title, tracee->task.pid);
	return tracee_check_thawed(tracee, error);
}

struct tracee *tracee_open(pid_t pid, GError **error)
{
	pid_t leader = task_status((struct task){ pid, pid }, "Tgid");
	struct task task = leader > 0 ? task_living(leader) : (struct task){ 0 };

	if (!task.tid) {
		fail(error, ERROR_FAILED, "no process %d is running; 'ps -e' lists those that are",
		     pid);
		return NULL;
	}

	AUTO(tracee) tracee = g_new(struct tracee, 1);
	g_autofree char *name = task_name((struct task){ leader, leader });
	g_autofree char *memory = task_file(task, "mem");

	*tracee = (struct tracee){ .task = task,
		                   .title = g_strdup_printf("%s (%d)", name ?: "?", leader) };
	tracee->memory = open(memory, O_RDWR | O_CLOEXEC);
	if (tracee->memory < 0) {
		tracee_explain_refusal(tracee, task.tid, error);
		return NULL;
	}
	return tracee_refresh(tracee, error) ? g_steal_pointer(&tracee) : NULL;
}

void tracee_free(struct tracee *tracee)
{
	g_clear_pointer(&tracee->mappings, g_array_unref);
	fd_clear(&tracee->memory);
	g_free(tracee->title);
	g_free(tracee);
}

bool tracee_refresh(struct tracee *tracee, GError **error)
{
	struct task task = task_living(tracee->task.pid);
	GArray *mappings = task_mappings(task);

	if (!mappings) {
		fail(error, ERROR_FAILED, "%s has ended", tracee->title);
		return false;
	}
	g_clear_pointer(&tracee->mappings, g_array_unref);
	tracee->mappings = mappings;
	tracee->task = task;
	return true;
}

bool tracee_read(const struct tracee *tracee, uint64_t address, void *out, size_t size)
{
	return pread(tracee->memory, out, size, address) == (ssize_t)size;
}

bool tracee_write(const struct tracee *tracee, uint64_t address, const void *data, size_t size)
{
	return pwrite(tracee->memory, data, size, address) == (ssize_t)size;
}

static bool is_named(const struct mapping *mapping, const char *name)
{
	const char *base = strrchr(mapping->path, '/');

	return base &&
	       g_str_has_prefix(base + strlen(g_str_has_prefix(base, "/memfd:") ? "/memfd:" : "/"),
	                        name);
}

/* A program may also have mapped the file only to read it. */
static bool starts_module(const struct mapping *mapping, const struct mapping *end)
{
	for (const struct mapping *part = mapping;
	     !mapping->offset && part < end && part->inode == mapping->inode &&
	     (part == mapping || part->offset);
	     part++)
		if (part->access[2] == 'x')
			return true;
	return false;
}

const struct mapping *tracee_find_file(const struct tracee *tracee, const char *name)
{
	const struct mapping *first = (const struct mapping *)tracee->mappings->data;
	const struct mapping *end = first + tracee->mappings->len;

	/* From the top, where the modules lie that the program started with. */
	for (const struct mapping *mapping = end; mapping-- > first;)
		if (is_named(mapping, name) && starts_module(mapping, end))
			return mapping;
	return NULL;
}

uint64_t tracee_symbol(const struct tracee *tracee, const struct mapping *mapping, const char *name)
{
	g_autofree char *path = mapping ? task_mapping_path(tracee->task, mapping) : NULL;
	AUTO(image) image = path ? image_open(path, mapping->path, IMAGE_MAPPED, NULL) : NULL;

	if (!image || !image->is_native)
		return 0;

	struct dynamic dynamic = dynamic_of(image);
	struct dynamic_symbol symbol;

	return dynamic_lookup(&dynamic, name, &symbol) && symbol.is_defined
	               ? mapping->start + symbol.address - image->start
	               : 0;
}

uint64_t tracee_loader_state(const struct tracee *tracee, GError **error)
{
	const struct mapping *loader = tracee_find_file(tracee, ARCH_LOADER_NAME);
	uint64_t state = tracee_symbol(tracee, loader, "_r_debug");

	if (!loader)
		fail(error, ERROR_FAILED,
		     "cannot trace %s: it is static, or not built for glibc 2.35 or later "
		     "on " ARCH_NAME "; link it dynamically with that",
		     tracee->title);
	else if (!state)
		fail(error, ERROR_FAILED,
		     "cannot read %s, which %s runs on; run probewire with sudo, or restart the "
		     "program",
		     loader->path, tracee->title);
	return state;
}

const struct module *mapped_module(struct planner *planner, struct task task,
                                   const struct mapping *mapping, GError **error)
{
	g_autofree char *open_path = task_mapping_path(task, mapping);
	g_autofree char *path = g_strdup(mapping->path);

	if (g_str_has_suffix(path, DELETED))
		path[strlen(path) - strlen(DELETED)] = '\0';
	return planner_module(planner, open_path, path, error);
}

GPtrArray *running_modules(struct planner *planner, pid_t pid, GError **error)
{
	AUTO(tracee) tracee = tracee_open(pid, error);
	uint64_t address = tracee ? tracee_loader_state(tracee, error) : 0;
	struct r_debug state = { 0 };

	if (!address)
		return NULL;
	tracee_read(tracee, address, &state, sizeof(state));

	g_autoptr(GPtrArray) modules = g_ptr_array_new();
	struct link_map link = { .l_next = state.r_map };

	for (int i = 0;
	     i < MAX_LINKS && tracee_read(tracee, (uintptr_t)link.l_next, &link, sizeof(link));
	     i++) {
		const struct mapping *mapping = mapping_at(tracee->mappings, (uintptr_t)link.l_ld);
		g_autoptr(GError) problem = NULL;

		if (!mapping || *mapping->path != '/' || is_named(mapping, RUNTIME_LIBRARY_NAME))
			continue;

		const struct module *module =
			mapped_module(planner, tracee->task, mapping, &problem);

		if (module)
			g_ptr_array_add(modules, (void *)module);
		else if (i == 0)
			break;
		else
			say("%s", problem->message);
	}
	if (!modules->len)
		fail(error, ERROR_FAILED, "cannot read the program that %s runs", tracee->title);
	return modules->len ? g_steal_pointer(&modules) : NULL;
}

#include "session/tasks.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

char *task_file(struct task task, const char *name)
{
	return g_strdup_printf("/proc/%d/task/%d/%s", task.pid, task.tid, name);
}

char *task_read(struct task task, const char *name, GError **error)
{
	g_autofree char *path = task_file(task, name);
	char *text = NULL;

	g_file_get_contents(path, &text, NULL, error);
	return text;
}

uint64_t inode_at(const char *path)
{
	struct stat file;

	return stat(path, &file) == 0 ? file.st_ino : 0;
}

/* The next entry of a folder of /proc that is a number, or 0. */
static pid_t next_id(GDir *folder)
{
	for (const char *name; folder && (name = g_dir_read_name(folder));)
		if (g_ascii_isdigit(*name))
			return strtol(name, NULL, 10);
	return 0;
}

/* The last number on a line of the task's status, or -1. */
static long status_number(const char *status, const char *label)
{
	const char *line = status ? strstr(status, label) : NULL;
	const char *end = line ? strchr(line + 1, '\n') : NULL;

	if (!end)
		return -1;
	while (g_ascii_isdigit(end[-1]))
		end--;
	return strtol(end, NULL, 10);
}

long task_status(struct task task, const char *field)
{
	g_autofree char *status = task_read(task, "status", NULL);
	g_autofree char *label = g_strconcat("\n", field, ":", NULL);

	return status_number(status, label);
}

char *task_stat(struct task task, int field)
{
	g_autofree char *text = task_read(task, "stat", NULL);
	const char *rest = text ? strrchr(text, ')') : NULL;

	for (int i = 0; rest && i < field; i++)
		rest = strchr(rest + 1, ' ');
	return g_strdup(rest);
}

static long innermost_id(struct task task)
{
	return task_status(task, "NSpid");
}

GArray *tasks_in(pid_t pid)
{
	g_autofree char *path = pid ? g_strdup_printf("/proc/%d/task", pid) : g_strdup("/proc");
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
	GArray *ids = g_array_new(true, false, sizeof(pid_t));

	for (pid_t id; (id = next_id(folder));)
		g_array_append_val(ids, id);
	return ids;
}

struct task task_living(pid_t pid)
{
	if (task_runs((struct task){ pid, pid }))
		return (struct task){ pid, pid };

	g_autoptr(GArray) threads = tasks_in(pid);
	const pid_t *tid = (const pid_t *)threads->data;

	while (*tid && !task_runs((struct task){ pid, *tid }))
		tid++;
	return (struct task){ pid, *tid };
}

uint64_t task_pid_namespace(struct task task)
{
	g_autofree char *link = task_file(task, "ns/pid");

	return inode_at(link);
}

pid_t task_by_inner_id(pid_t pid, pid_t inner_tid)
{
	g_autoptr(GArray) threads = tasks_in(pid);
	const pid_t *tid = (const pid_t *)threads->data;

	while (*tid && innermost_id((struct task){ pid, *tid }) != inner_tid)
		tid++;
	return *tid;
}

static bool find_nested(struct thread_identity identity, struct task *task)
{
	g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);

	for (pid_t pid; (pid = next_id(processes));) {
		struct task leader = { pid, pid };

		if (task_pid_namespace(leader) != identity.pid_namespace ||
		    innermost_id(leader) != identity.pid)
			continue;

		pid_t tid = task_by_inner_id(pid, identity.tid);

		if (tid) {
			*task = (struct task){ pid, tid };
			return true;
		}
	}
	return false;
}

uint64_t own_pid_namespace(void)
{
	static _Atomic uint64_t inode;

	if (!inode)
		inode = inode_at("/proc/self/ns/pid");
	return inode;
}

bool task_find(struct thread_identity identity, struct task *task)
{
	*task = (struct task){ identity.pid, identity.tid };
	return !identity.pid_namespace || identity.pid_namespace == own_pid_namespace() ||
	       find_nested(identity, task);
}

bool task_exists(struct task task)
{
	return tgkill(task.pid, task.tid, 0) == 0 || errno == EPERM;
}

static bool is_running(const char *status)
{
	return status && !strstr(status, "\nState:\tZ") && !strstr(status, "\nState:\tX");
}

bool task_runs(struct task task)
{
	g_autofree char *status = task_read(task, "status", NULL);

	return is_running(status);
}

bool task_is_blocked(struct task task)
{
	g_autofree char *status = task_read(task, "status", NULL);

	return is_running(status) && !strstr(status, "\nState:\tR");
}

bool task_is_stopped(struct task task)
{
	g_autofree char *status = task_read(task, "status", NULL);

	return status && strstr(status, "\nState:\tT");
}

bool task_is_frozen(struct task task)
{
	static const struct {
		const char *label, *mount, *file, *state;
	} freezers[] = {
		{ "0::/", "", "cgroup.events", "frozen 1" },
		{ "0::/", "unified", "cgroup.events", "frozen 1" },
		{ ":freezer:/", "freezer", "freezer.state", "FROZEN" },
	};
	g_autofree char *groups = task_read(task, "cgroup", NULL);

	for (size_t i = 0; groups && i < G_N_ELEMENTS(freezers); i++) {
		const char *line = strstr(groups, freezers[i].label);

		if (!line)
			continue;
		line += strlen(freezers[i].label);

		g_autofree char *state = NULL;
		g_autofree char *path =
			g_strdup_printf("/sys/fs/cgroup/%s/%.*s/%s", freezers[i].mount,
		                        (int)strcspn(line, "\n"), line, freezers[i].file);

		if (g_file_get_contents(path, &state, NULL, NULL) &&
		    strstr(state, freezers[i].state))
			return true;
	}
	return false;
}

bool task_is_ending(struct task task)
{
	g_autofree char *status = task_read(task, "status", NULL);

	return !status || !strstr(status, "\nVmSize:");
}

uid_t task_user(struct task task)
{
	return task_status(task, "Uid");
}

uint64_t task_start_ticks(struct task task)
{
	const int start_field = 20;
	g_autofree char *field = task_stat(task, start_field);

	return field ? g_ascii_strtoull(field, NULL, 10) : 0;
}

bool task_shares_network(struct task task)
{
	g_autofree char *link = task_file(task, "ns/net");
	uint64_t theirs = inode_at(link);

	return !theirs || theirs == inode_at("/proc/self/ns/net");
}

char *task_name(struct task task)
{
	char *name = task_read(task, "comm", NULL);

	return name ? g_strchomp(name) : NULL;
}

char *task_path(struct task task, int folder, const char *path)
{
	g_autofree char *own = task_file(task, "");

	if (g_str_has_prefix(path, "/proc/self/"))
		return g_strconcat(own, path + strlen("/proc/self/"), NULL);
	if (g_str_has_prefix(path, "/dev/fd/"))
		return g_strconcat(own, path + strlen("/dev/"), NULL);
	if (*path == '/')
		return g_strconcat(own, "root", path, NULL);
	if (folder == AT_FDCWD)
		return g_strconcat(own, "cwd/", path, NULL);
	return g_strdup_printf("%sfd/%d%s%s", own, folder, *path ? "/" : "", path);
}

bool task_descends_from(pid_t pid, pid_t ancestor)
{
	while (pid > 1) {
		pid = task_status((struct task){ pid, pid }, "PPid");
		if (pid == ancestor)
			return true;
	}
	return false;
}

static void add_threads(GArray *tasks, pid_t pid)
{
	g_autofree char *folder = g_strdup_printf("/proc/%d/task", pid);
	g_autoptr(GDir) threads = pid == getpid() ? NULL : g_dir_open(folder, 0, NULL);

	for (pid_t tid; (tid = next_id(threads));)
		g_array_append_vals(tasks, &(struct task){ pid, tid }, 1);
}

GArray *tasks_of_family(pid_t root)
{
	GArray *tasks = g_array_new(false, false, sizeof(struct task));

	add_threads(tasks, root);
	for (guint i = 0; i < tasks->len; i++) {
		g_autofree char *children =
			task_read(g_array_index(tasks, struct task, i), "children", NULL);
		char *at = children;

		for (pid_t pid; at && (pid = strtol(at, &at, 10));)
			add_threads(tasks, pid);
	}
	return tasks;
}

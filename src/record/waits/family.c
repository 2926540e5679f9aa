#include "record/waits/family.h"

#include <poll.h>

#include "session/tasks.h"

enum {
	MAX_LISTINGS = 4,
	FORK_CPU_NS = 2000000, /* more than a fork takes, but for that of a huge process */
	MAX_LOOKS = 1000,
	LOOK_MS = 1,
};

/* 0 if it has ended. */
static uint64_t cpu_ns_of(struct task task)
{
	g_autofree char *figures = task_read(task, "schedstat", NULL);

	return figures ? g_ascii_strtoull(figures, NULL, 10) : 0;
}

static bool may_be_in_same_fork(struct task task, uint64_t earlier_cpu_ns)
{
	if (task_is_blocked(task) || task_is_stopped(task))
		return false;

	uint64_t cpu_ns = cpu_ns_of(task);

	return cpu_ns && cpu_ns - earlier_cpu_ns < FORK_CPU_NS;
}

/* A fork copies the events at its start, and shows the child in /proc only at its end. */
static void let_forks_finish(const GArray *tasks, guint first, int stop)
{
	g_autofree uint64_t *cpu_ns = g_new(uint64_t, tasks->len);
	unsigned looks = 0;

	for (guint i = first; i < tasks->len; i++)
		cpu_ns[i] = cpu_ns_of(g_array_index(tasks, struct task, i));
	for (guint i = first; i < tasks->len; i++)
		while (may_be_in_same_fork(g_array_index(tasks, struct task, i), cpu_ns[i]))
			if (++looks > MAX_LOOKS ||
			    poll(&(struct pollfd){ stop, POLLIN, 0 }, 1, LOOK_MS) > 0)
				return;
}

/* A thread that starts meanwhile may inherit only some CPUs' events, so this goes on until it
 * finds no new one. */
bool follow_family(struct rings *rings, pid_t root, int stop, GArray *followed, GError **error)
{
	g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
	GError *failure = NULL;

	for (guint listings = 0, known = -1;
	     listings < MAX_LISTINGS && known != g_hash_table_size(tried); listings++) {
		g_autoptr(GArray) family = tasks_of_family(root);
		guint first_new = followed->len;

		known = g_hash_table_size(tried);
		for (guint i = 0; i < family->len; i++) {
			struct task task = g_array_index(family, struct task, i);

			if (g_hash_table_add(tried, GINT_TO_POINTER(task.tid)) &&
			    rings_follow(rings, task.tid, &failure))
				g_array_append_val(followed, task);
			if (failure) {
				g_propagate_error(error, failure);
				return false;
			}
		}
		let_forks_finish(followed, first_new, stop);
	}
	return true;
}

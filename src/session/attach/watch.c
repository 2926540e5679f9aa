#include "session/attach/watch.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>

#include "base/fd.h"
#include "session/live.h"
#include "session/mappings.h"

/* Linux 6.15's struct pidfd_info, and its PIDFD_GET_INFO and PIDFD_INFO_EXIT. */
struct process_info {
	uint64_t mask, cgroup;
	uint32_t ids[11];
	int32_t status;
};

#define GET_PROCESS_INFO _IOWR(0xff, 11, struct process_info)

enum {
	INFO_EXIT = 1 << 3,
	STATUS_FIELD = 50,
};

struct watch watch_new(pid_t pid)
{
	return (struct watch){ pid, pid ? pidfd_open(pid, 0) : -1 };
}

/* /proc has it until the parent has waited, and the descriptor from then on. -1 if it is unknown.
 */
static int wait_status(const struct watch *watch)
{
	g_autofree char *field = task_stat((struct task){ watch->pid, watch->pid }, STATUS_FIELD);
	struct process_info info = { .mask = INFO_EXIT };

	if (ioctl(watch->fd, GET_PROCESS_INFO, &info) == 0 && info.mask & INFO_EXIT)
		return info.status;
	return field ? (int)g_ascii_strtoll(field, NULL, 10) : -1;
}

/* By running another program. One that is ending has no memory either, but has a status to come. */
static bool has_left(const struct watch *watch, const struct session *session)
{
	struct task task = task_living(watch->pid);

	return !task_maps_memory(task, session->memory->bulletin->id) && !task_is_ending(task);
}

bool watch_update(struct watch *watch, struct session *session)
{
	bool has_ended = poll(&(struct pollfd){ watch->fd, POLLIN, 0 }, 1, 0) == 1;
	int status = has_ended ? wait_status(watch) : -1;

	if (!has_ended && watch->fd >= 0 && !has_left(watch, session))
		return true;
	if (status >= 0 && session->kind->hear_exit)
		session->kind->hear_exit(session, watch->pid, status);

	g_autoptr(GArray) left = session_processes(session);
	pid_t next = g_array_index(left, pid_t, 0);

	if (next != watch->pid || has_ended) {
		fd_clear(&watch->fd);
		*watch = watch_new(next);
	}
	return next;
}

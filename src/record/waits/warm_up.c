#include "record/waits/warm_up.h"

#include <linux/perf_event.h>
#include <poll.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "arch/arch.h"
#include "base/fd.h"

enum {
	SHORT_RUN_MS = 4 /* one that ends by then is spared even the process */
};

#define FIRST_PID_NAMESPACE 0xeffffffc /* its inode, which the kernel fixes */

/* A container's first process is often no init, and would keep an orphan as a zombie for good. */
static bool orphans_are_reaped(void)
{
	struct stat namespace;

	return stat("/proc/self/ns/pid", &namespace) == 0 &&
	       namespace.st_ino == FIRST_PID_NAMESPACE;
}

/* It shares our memory, which makes it cheap to start, so it must keep out of libc. */
__attribute__((no_sanitize("address", "undefined"))) static int open_any_event(void *attributes)
{
	arch_syscall(SYS_close_range, 0, ~0U, 0, 0, 0, 0);
	return arch_syscall(SYS_perf_event_open, (long)attributes, 0, -1, -1, 0, 0) < 0;
}

bool warm_up_kernel(int stop)
{
	static struct perf_event_attr attributes = {
		.size = sizeof(attributes),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = true,
		.exclude_kernel = true,
		.exclude_hv = true,
	};
	static _Alignas(16) char stack[16384];
	struct pollfd polls[] = { { stop, POLLIN, 0 }, { -1, POLLIN, 0 } };

	if (poll(polls, 1, SHORT_RUN_MS) > 0)
		return false;

	AUTO_FD int ended = -1;
	int status;
	pid_t pid = clone(open_any_event, stack + sizeof(stack), CLONE_VM | CLONE_PIDFD,
	                  &attributes, &ended);

	if (pid < 0)
		return false;
	polls[1].fd = ended;
	TEMP_FAILURE_RETRY(poll(polls, 2, -1));

	int patience = polls[1].revents || !orphans_are_reaped() ? 0 : WNOHANG;

	return TEMP_FAILURE_RETRY(waitpid(pid, &status, __WCLONE | patience)) == pid &&
	       status == 0 && !polls[0].revents;
}

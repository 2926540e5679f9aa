#include "session/attach/sandbox.h"

#include <fcntl.h>
#include <linux/membarrier.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "base/error.h"
#include "common/seccomp.h"
#include "session/attach/hold.h"

/* What each errand adds to the runtime's calls, and to those of the errands after it. */
static const struct {
	enum errand_kind errand;
	struct seccomp_data call;
} errand_calls[] = {
	{ ERRAND_JOIN, { .nr = SYS_memfd_create, .args = { 1, MFD_CLOEXEC } } },
	{ ERRAND_JOIN, { .nr = SYS_openat, .args = { AT_FDCWD, 1, O_RDONLY | O_CLOEXEC } } },
	{ ERRAND_JOIN, { .nr = SYS_read } },
	{ ERRAND_JOIN, { .nr = SYS_close } },
	{ ERRAND_JOIN, { .nr = SYS_brk } },
	{ ERRAND_JOIN, { .nr = SYS_mmap, .args = { 1, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE } } },
	{ ERRAND_JOIN, { .nr = SYS_mmap, .args = { 0, 1, PROT_READ | PROT_WRITE, MAP_SHARED } } },
	{ ERRAND_JOIN, { .nr = SYS_madvise, .args = { 1, 1, MADV_WIPEONFORK } } },
	{ ERRAND_JOIN, { .nr = SYS_madvise, .args = { 1, 1, MADV_DONTDUMP } } },
	{ ERRAND_JOIN, { .nr = SYS_prlimit64 } },
	{ ERRAND_JOIN, { .nr = SYS_socketpair, .args = { AF_UNIX } } },
	{ ERRAND_START, { .nr = SYS_clone, .args = { CONTROL_THREAD_FLAGS } } },
	{ ERRAND_START, { .nr = SYS_exit } },
	{ ERRAND_START, { .nr = SYS_madvise, .args = { 1, 1, MADV_DONTNEED } } },
	{ ERRAND_START, { .nr = SYS_prctl, .args = { PR_SET_NAME } } },
	{ ERRAND_RESTORE, { .nr = SYS_futex, .args = { 1, FUTEX_WAIT_PRIVATE } } },
	{ ERRAND_RESTORE, { .nr = SYS_futex, .args = { 1, FUTEX_WAKE_PRIVATE } } },
	{ ERRAND_RESTORE, { .nr = SYS_getsockopt, .args = { 1, SOL_SOCKET, SO_TYPE } } },
	{ ERRAND_RESTORE, { .nr = SYS_madvise, .args = { 1, 1, MADV_NOHUGEPAGE } } },
	{ ERRAND_RESTORE,
	  { .nr = SYS_membarrier, .args = { MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE } } },
	{ ERRAND_RESTORE, { .nr = SYS_restart_syscall } },
	{ ERRAND_RESTORE, { .nr = SYS_rt_sigaction } },
	{ ERRAND_RESTORE, { .nr = SYS_rt_sigreturn } },
};

static bool refuse(const struct tracee *tracee, const char *cause, GError **error)
{
	return fail(error, ERROR_FAILED, "cannot attach to %s: %s", tracee->title, cause);
}

/* The number of the first call that the filter forbids, or -1. */
static int find_forbidden(const struct sock_fprog *filter, enum errand_kind errand)
{
	for (size_t i = 0; i < G_N_ELEMENTS(runtime_calls); i++)
		if (!filter_allows(filter, runtime_calls[i]))
			return runtime_calls[i].nr;
	for (size_t i = 0; i < G_N_ELEMENTS(errand_calls); i++)
		if (errand_calls[i].errand >= errand &&
		    !filter_allows(filter, errand_calls[i].call))
			return errand_calls[i].call.nr;
	return -1;
}

static pid_t parent_of(pid_t pid)
{
	return task_status((struct task){ pid, pid }, "PPid");
}

/* Filters are inherited and never removed, so the oldest ancestor with as many has the same. */
static pid_t origin_of_filters(pid_t pid, long count)
{
	for (pid_t parent; (parent = parent_of(pid)) > 0; pid = parent)
		if (task_status((struct task){ parent, parent }, "Seccomp_filters") != count)
			break;
	return pid;
}

/*
 * Those have let us come this far. They are the same if both have them from one process, or from
 * the container into which their ancestors were put from outside.
 */
static bool has_only_ours(struct task task)
{
	struct task self = { getpid(), gettid() };
	g_autofree char *theirs = task_read(task, "cgroup", NULL);
	g_autofree char *ours = task_read(self, "cgroup", NULL);
	long count = task_status(self, "Seccomp_filters");
	pid_t origin = origin_of_filters(task.pid, count), own = origin_of_filters(self.pid, count);

	return task_status(task, "Seccomp_filters") == count &&
	       (origin == own ||
	        (!parent_of(origin) && !parent_of(own) && !g_strcmp0(theirs, ours)));
}

static bool check_filters(struct tracee *tracee, pid_t tid, enum errand_kind errand, bool *may_peek,
                          GError **error)
{
	g_autofree struct sock_filter *steps = g_new(struct sock_filter, BPF_MAXINSNS);
	AUTO_HOLD hold = hold_new(tracee);

	if (!hold_one(&hold, tid, error))
		return false;
	for (long index = 0; hold.threads->len; index++) {
		long count = ptrace(PTRACE_SECCOMP_GET_FILTER, tid, index, steps);
		struct sock_fprog filter = { count, steps };

		if (count < 0)
			return errno == ENOENT || errno == ESRCH ||
			       refuse(tracee,
			              "it has a seccomp filter that might kill it for our system "
			              "calls, and only root outside any filter may read that; run "
			              "probewire with sudo",
			              error);

		int forbidden = find_forbidden(&filter, errand);

		if (forbidden >= 0)
			return fail(
				error, ERROR_FAILED,
				"cannot attach to %s: its seccomp filter forbids system call %d, "
				"which tracing needs; run it with a filter that allows that",
				tracee->title, forbidden);
		*may_peek &=
			filter_allows(&filter, (struct seccomp_data){ .nr = SYS_process_vm_readv });
	}
	return true;
}

bool sandbox_check(struct tracee *tracee, enum errand_kind errand, bool *may_peek, GError **error)
{
	g_autoptr(GArray) tids = tasks_in(tracee->task.pid);

	*may_peek = true;
	for (const pid_t *tid = (const pid_t *)tids->data; *tid; tid++) {
		struct task task = { tracee->task.pid, *tid };
		long mode = task_status(task, "Seccomp");

		if (mode == SECCOMP_MODE_STRICT)
			return refuse(
				tracee,
				"seccomp's strict mode would kill it for our system calls; run "
				"it without that",
				error);
		if (mode == SECCOMP_MODE_FILTER && !has_only_ours(task) &&
		    !check_filters(tracee, *tid, errand, may_peek, error))
			return false;
	}
	return true;
}

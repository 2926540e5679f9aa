#include "session/attach/sleeps.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "base/units.h"
#include "plan/special.h"
#include "session/timebase.h"

#define NS_PER_MS UINT64_C(1000000)

static const struct timed_call {
	long number;
	unsigned argument;
	bool is_in_ms; /* or else it points to a struct timespec */
} timed_calls[] = {
	{ SYS_epoll_wait, 3, true },    { SYS_epoll_pwait, 3, true },
	{ SYS_epoll_pwait2, 3, false }, { SYS_rt_sigtimedwait, 2, false },
	{ SYS_semtimedop, 3, false },   { SYS_io_getevents, 4, false },
};

static const struct timed_call *timed_call(long number)
{
	for (size_t i = 0; i < G_N_ELEMENTS(timed_calls); i++)
		if (timed_calls[i].number == number)
			return &timed_calls[i];
	return NULL;
}

/* 0 for none. */
static uint64_t timeout_of(const struct tracee *tracee, struct task task)
{
	g_autofree char *text = task_read(task, "syscall", NULL);
	char *rest = text;
	const struct timed_call *call = text ? timed_call(strtol(text, &rest, 10)) : NULL;
	uint64_t argument = 0;
	struct timespec time;

	if (!call)
		return 0;
	for (unsigned i = 0; i <= call->argument; i++)
		argument = strtoull(rest, &rest, 16);
	if (call->is_in_ms)
		return MAX((int)argument, 0) * NS_PER_MS;
	return tracee_read(tracee, argument, &time, sizeof(time)) &&
	                       (uint64_t)time.tv_sec < INT32_MAX
	               ? time.tv_sec * SECOND_NS + time.tv_nsec
	               : 0;
}

/* When it last ran, by its CPU's own clock, which leaves out stolen time. Negative if unknown. */
static double last_run_ms(struct task task)
{
	g_autofree char *text = task_read(task, "sched", NULL);
	const char *line = text ? strstr(text, "se.exec_start") : NULL;
	const char *colon = line ? strchr(line, ':') : NULL;

	return colon ? g_ascii_strtod(colon + 1, NULL) : -1;
}

static bool move_to_cpu_of(struct task task)
{
	const int cpu_field = 37;
	g_autofree char *field = task_stat(task, cpu_field);
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	if (field)
		CPU_SET(strtoul(field, NULL, 10), &cpus);
	return sched_setaffinity(0, sizeof(cpus), &cpus) == 0;
}

/* No earlier than when it went to sleep. */
static uint64_t asleep_since(struct task task)
{
	double since = last_run_ms(task);
	struct timespec unused;
	cpu_set_t own;

	if (since <= 0 || sched_getaffinity(0, sizeof(own), &own) || !move_to_cpu_of(task))
		return monotonic_ns();
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &unused); /* brings our own figure up to date */

	double now = last_run_ms((struct task){ getpid(), gettid() });
	uint64_t now_ns = monotonic_ns();

	sched_setaffinity(0, sizeof(own), &own);
	return now_ns - (uint64_t)(MAX(now - since, 0) * NS_PER_MS);
}

static long sleeps_of(struct task task)
{
	return task_status(task, "voluntary_ctxt_switches");
}

struct sleep sleep_observe(const struct tracee *tracee, pid_t tid)
{
	struct task task = { tracee->task.pid, tid };

	if (!timeout_of(tracee, task))
		return (struct sleep){ 0 };

	/* If this count still holds at the stop, it has gone to sleep in no later call. */
	long switches = sleeps_of(task);
	uint64_t timeout = timeout_of(tracee, task);

	return (struct sleep){ timeout ? asleep_since(task) + timeout : 0, timeout, switches };
}

/*
 * A stop that meets the thread on its way into its next call leaves the same count and registers.
 * So it must be seen asleep at the last moment, and its time must not have run out since.
 */
void sleep_interrupt(const struct tracee *tracee, pid_t tid, struct sleep *sleep)
{
	struct task task = { tracee->task.pid, tid };
	bool is_asleep = sleep->deadline_ns && timeout_of(tracee, task) == sleep->timeout_ns;

	ptrace(PTRACE_INTERRUPT, tid, 0, 0);
	if (!is_asleep || monotonic_ns() >= sleep->deadline_ns)
		*sleep = (struct sleep){ 0 };
}

bool sleep_restart(struct arch_registers *registers)
{
	int64_t number = *arch_syscall_number(registers), *result = arch_syscall_result(registers);

	/* close() has done its work even so. */
	if (number < 0 || number == SYS_close || *result != -EINTR)
		return false;
	*result = RESTART_UNLESS_HANDLED;
	return true;
}

bool sleep_was_cut_short(struct arch_registers *registers)
{
	int64_t number = *arch_syscall_number(registers), result = *arch_syscall_result(registers);
	uint64_t flags = *arch_syscall_argument(registers, number == SYS_recvmsg ? 2 : 3);
	bool waits_for_all = (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL;

	if (result <= 0)
		return false;
	if (number == SYS_writev || number == SYS_sendmsg ||
	    (number == SYS_recvmsg && waits_for_all))
		return true;
	if (number == SYS_sendfile)
		return (uint64_t)result < *arch_syscall_argument(registers, 3);
	return (uint64_t)result < *arch_syscall_argument(registers, 2) &&
	       (number == SYS_write || number == SYS_sendto ||
	        (number == SYS_recvfrom && waits_for_all));
}

bool sleep_is_same(const struct tracee *tracee, pid_t tid, struct sleep sleep)
{
	return sleep.deadline_ns &&
	       sleeps_of((struct task){ tracee->task.pid, tid }) == sleep.switches + 1;
}

/* The kernel keeps a call's arguments in their registers, but libc's wrappers do not need them. */
static bool is_in_libc(const struct tracee *tracee, uint64_t pc)
{
	const struct mapping *mapping = mapping_at(tracee->mappings, pc);

	return mapping && strstr(mapping->path, "/" LIBC);
}

bool sleep_shorten(const struct tracee *tracee, struct sleep sleep,
                   struct arch_registers *registers)
{
	const struct timed_call *call = timed_call(*arch_syscall_number(registers));

	if (!sleep.deadline_ns || !call || !arch_will_restart(registers) ||
	    !is_in_libc(tracee, arch_resume_pc(registers)))
		return false;

	uint64_t now = monotonic_ns(), left = MAX(sleep.deadline_ns, now) - now;
	uint64_t room = arch_stack_pointer(registers) - SLEEP_STACK_ROOM;
	struct timespec time = { left / SECOND_NS, left % SECOND_NS };

	if (!call->is_in_ms && !tracee_write(tracee, room, &time, sizeof(time)))
		return false;
	*arch_syscall_argument(registers, call->argument) =
		call->is_in_ms ? (left + NS_PER_MS - 1) / NS_PER_MS : room;
	return true;
}

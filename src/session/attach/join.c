#include "session/attach/join.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/pidfd.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "base/fd.h"
#include "plan/special.h"
#include "session/attach/link.h"
#include "session/attach/loading.h"
#include "session/attach/sandbox.h"
#include "session/timebase.h"

/* How long a recorder that was just told to stop, or was killed, may take to let go. */
#define HANDOVER_NS UINT64_C(3000000000)

enum {
	RETRY_US = 5000,
	OF_A_THREAD = O_EXCL, /* PIDFD_THREAD */
};

struct joining {
	struct call call; /* first */
	struct session *session;
	struct door *door;
	int cancel;
	struct tracee *tracee;
	struct errand errand;
	uint64_t pair; /* where the thread is about to have its sockets put, or 0 */
	GError **error;
};

/* The process's own view of a bulletin, whichever runtime has mapped it. */
static bool is_being_traced(const struct tracee *tracee)
{
	for (size_t i = 0; i < tracee->mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(tracee->mappings, struct mapping, i);
		union {
			pthread_mutex_t alive;
			uint8_t bytes[offsetof(struct bulletin, holding)];
		} head;

		if (g_str_equal(mapping->path, "/memfd:" MEMORY_NAME " (deleted)") &&
		    g_str_equal(mapping->access, "r--s") && !mapping->offset &&
		    tracee_read(tracee, mapping->start, &head, sizeof(head)) &&
		    mutex_is_held(&head.alive) &&
		    (!head.bytes[offsetof(struct bulletin, stopped)] ||
		     head.bytes[offsetof(struct bulletin, is_attached)]))
			return true;
	}
	return false;
}

/* A recorder holds threads for moments at a time; a debugger stays. */
static pid_t thread_with_tracer(const struct tracee *tracee)
{
	g_autoptr(GArray) tids = tasks_in(tracee->task.pid);
	const pid_t *tid = (const pid_t *)tids->data;

	while (*tid && task_status((struct task){ tracee->task.pid, *tid }, "TracerPid") <= 0)
		tid++;
	return *tid;
}

static bool refuse_second(const struct tracee *tracee, GError **error)
{
	return fail(error, ERROR_FAILED,
	            "probewire is tracing %s already; stop that, or change it with 'probewire ctl "
	            "-p %d'",
	            tracee->title, tracee->task.pid);
}

static bool await_turn(struct tracee *tracee, GError **error)
{
	uint64_t deadline_ns = monotonic_ns() + HANDOVER_NS;

	for (pid_t tid; (tid = thread_with_tracer(tracee)) || is_being_traced(tracee);) {
		pid_t tracer = task_status((struct task){ tracee->task.pid, tid }, "TracerPid");
		g_autofree char *name = task_name((struct task){ tracer, tracer });

		if (monotonic_ns() > deadline_ns || (name && !g_str_equal(name, HOLDER_NAME))) {
			errno = EPERM;
			return tid ? tracee_explain_refusal(tracee, tid, error)
			           : refuse_second(tracee, error);
		}
		g_usleep(RETRY_US);
		if (!tracee_refresh(tracee, error))
			return false;
	}
	return true;
}

/* After `./server &`, a script has its pid before it has run exec and loaded its libraries. */
static void await_start(pid_t pid)
{
	const int64_t infancy_us = 40000;
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);

	int64_t age_us =
		now.tv_sec * G_USEC_PER_SEC + now.tv_nsec / 1000 -
		task_start_ticks((struct task){ pid, pid }) * G_USEC_PER_SEC / sysconf(_SC_CLK_TCK);

	if (age_us < infancy_us)
		g_usleep(infancy_us - MAX(age_us, 0));
}

bool join_check(pid_t pid, GError **error)
{
	await_start(pid);

	AUTO(tracee) tracee = tracee_open(pid, error);

	if (!tracee || !tracee_loader_state(tracee, error) || !await_turn(tracee, error))
		return false;
	if (pid == getpid())
		return fail(error, ERROR_FAILED, "%d is this probewire itself", pid);
	return tracee_check_running(tracee, tracee->task.tid, error);
}

/* Our socket cannot be reached from another network namespace, but we can reach into that. */
static void send_files_on_pair(const struct joining *joining, pid_t tid)
{
	AUTO_FD int owner = pidfd_open(tid, tid == joining->tracee->task.pid ? 0 : OF_A_THREAD);
	int pair[2];

	if (owner < 0)
		owner = pidfd_open(joining->tracee->task.pid, 0);
	if (!tracee_read(joining->tracee, joining->pair, pair, sizeof(pair)))
		return;

	AUTO_FD int socket = pidfd_getfd(owner, pair[1], 0);
	door_send_files(socket, joining->session->memory->files);
}

static void watch_errand(struct call *call, pid_t tid, const struct __ptrace_syscall_info *syscall)
{
	struct joining *joining = (struct joining *)call;

	if (syscall->op == PTRACE_SYSCALL_INFO_ENTRY)
		joining->pair = syscall->entry.nr == SYS_socketpair ? syscall->entry.args[3] : 0;
	else if (joining->pair && !syscall->exit.is_error)
		send_files_on_pair(joining, tid);
	door_answer(joining->door, joining->session->memory->files);
}

static uint64_t find_vdso(const struct tracee *tracee)
{
	for (size_t i = tracee->mappings->len; i-- > 0;)
		if (g_str_equal(g_array_index(tracee->mappings, struct mapping, i).path, "[vdso]"))
			return g_array_index(tracee->mappings, struct mapping, i).start;
	return 0;
}

static bool explain_report(const struct link *link, GError **error)
{
	static const char *const causes[] = {
		[REPORT_NO_RSEQ] = "it has no restartable sequences; take glibc.pthread.rseq=0 out "
				   "of its GLIBC_TUNABLES, or allow rseq",
		[REPORT_NO_FILES] = "it could not get the event buffers; it needs four free "
				    "descriptors, and address space",
		[REPORT_NO_THREAD] = "it may not start another thread; raise its limit on tasks",
		[REPORT_GUEST] = "it runs in its parent's memory; attach to that",
	};
	uint8_t report = link->top.errand_report;

	if (report == REPORT_DONE)
		return true;
	if (report >= G_N_ELEMENTS(causes) || !causes[report])
		return refuse_second(link->tracee, error);
	return fail(error, ERROR_FAILED, "cannot trace %s: %s", link->tracee->title,
	            causes[report]);
}

/* The control thread of a recorder that was killed may still be restoring the code. */
static bool clear_earlier_session(struct link *link, GError **error)
{
	uint64_t deadline_ns = monotonic_ns() + HANDOVER_NS;

	while (link_control_thread(link) && monotonic_ns() < deadline_ns) {
		g_usleep(RETRY_US);
		if (!link_refresh(link, error))
			return false;
	}
	return !link->top.session || link_restore(link, true, error);
}

static bool join(struct joining *joining, struct tracee *tracee, GError **error)
{
	struct memory *memory = joining->session->memory;
	const char *runtime_path = memory->bulletin->runtime_path;
	struct runtime_file file;
	struct link link;
	bool may_peek;

	if (!runtime_file_read(&file, runtime_path, error) || !call_prepare(tracee, error) ||
	    !sandbox_check(tracee, ERRAND_JOIN, &may_peek, error) ||
	    (!tracee_find_file(tracee, RUNTIME_LIBRARY_NAME) &&
	     !load_runtime(tracee, &file, runtime_path, error)) ||
	    !link_open(&link, tracee, &file, error))
		return false;
	link.cancel = joining->cancel;
	if (!clear_earlier_session(&link, error))
		return false;
	joining->tracee = tracee;
	joining->errand = (struct errand){ ERRAND_JOIN,       link.top.is_calm,
		                           may_peek,          task_pid_namespace(tracee->task),
		                           find_vdso(tracee), "" };
	if (task_shares_network(tracee->task))
		memcpy(joining->errand.session, door_session(joining->door), SESSION_SIZE);
	return link_run_errand(&link, &joining->call, error) && explain_report(&link, error) &&
	       link_resync(&link, memory, error);
}

static void *run(void *data)
{
	struct joining *joining = data;
	AUTO(tracee) tracee = tracee_open(joining->session->attached, joining->error);

	return GINT_TO_POINTER(tracee && join(joining, tracee, joining->error));
}

bool join_session(struct session *session, struct door *door, int cancel, GError **error)
{
	struct joining joining = {
		.call = { .data = &joining.errand, .watch = watch_errand },
		.session = session,
		.door = door,
		.cancel = cancel,
		.error = error,
	};

	return hold_run(run, &joining);
}

void join_clean_up(pid_t pid, const char *runtime_path)
{
	AUTO(tracee) tracee = tracee_open(pid, NULL);
	struct runtime_file file;
	struct link link;
	bool may_peek;

	if (tracee && runtime_file_read(&file, runtime_path, NULL) &&
	    link_open(&link, tracee, &file, NULL) &&
	    sandbox_check(tracee, ERRAND_RESTORE, &may_peek, NULL))
		clear_earlier_session(&link, NULL);
}

#include "session/launch.h"

#include <fcntl.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/message.h"
#include "session/alone.h"
#include "session/attach/join.h"
#include "session/program.h"
#include "session/supervise.h"

struct recorder_process {
	struct recorder_setup setup;
	int socket; /* our end */
	sem_t forked;
	int status;
};

static _Noreturn void become_recorder(struct recorder_process *process)
{
	if (!process->setup.launch->takes_terminal)
		setpgid(0, 0);
	close(process->socket);
	/* The program's readers and writers must see its streams close when it closes them. */
	close(STDIN_FILENO);
	close(STDOUT_FILENO);
	_exit(recorder_run(&process->setup));
}

/* As the child of a thread of its own, the recorder stays out of the wait for the program's kin. */
static void *keep_recorder(void *data)
{
	struct recorder_process *process = data;
	pid_t pid = fork();

	if (pid == 0)
		become_recorder(process);
	sem_post(&process->forked);
	if (pid < 0 || waitpid(pid, &process->status, 0) < 0) {
		say("cannot start the recorder: %s", g_strerror(errno));
		process->status = W_EXITCODE(OUTCOME_FAILURE, 0);
	}
	return NULL;
}

static bool is_standard_output(int fd)
{
	struct stat file, standard;

	return fstat(fd, &file) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
	       !S_ISCHR(file.st_mode) && file.st_dev == standard.st_dev &&
	       file.st_ino == standard.st_ino;
}

static struct inheritance take_over_signals(void)
{
	struct inheritance inheritance = { 0 };
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &inheritance.mask);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &inheritance.child_action);
	return inheritance;
}

/* Returns false if the program could not be started. */
static bool run_program(const struct program *program, const struct door *door, int recorder,
                        const struct inheritance *inheritance, int *status, GError **error)
{
	g_autofree struct witness *witness = g_new(struct witness, 1);
	char ready;

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	witness_start(witness);

	pid_t pid = read(recorder, &ready, 1) == 1
	                    ? program_start(program, door->variable, inheritance, error)
	                    : 0;
	if (pid > 0) {
		close(STDIN_FILENO);
		close(STDOUT_FILENO);
		*status = supervise(pid, recorder, witness);
	} else {
		tell_recorder(recorder, (struct news){ .type = NEWS_NEVER_RAN });
	}
	witness_stop(witness);
	return pid > 0;
}

static bool run(const struct launch *launch, const struct program *program,
                struct destination *file, struct door *door, int *status, GError **error)
{
	struct inheritance inheritance = take_over_signals();
	int sockets[2];

	inheritance.output_is_trace = launch->output && is_standard_output(file->fd);
	inheritance.terminal_is_taken = launch->takes_terminal;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		return fail_errno(error, "cannot make a socket for the recorder");

	AUTO_FD int socket = sockets[0];
	struct recorder_process recorder = {
		.setup = { launch, program->runtime_path, door,
		           program->goes_without ? NULL : program->path, file->fd, sockets[1] },
		.socket = socket,
	};
	sem_init(&recorder.forked, 0, 0);
	GThread *keeper = g_thread_new("keeper", keep_recorder, &recorder);
	sem_wait(&recorder.forked);
	close(sockets[1]);
	door_close(door);
	fd_clear(&file->fd);

	g_autoptr(GError) cannot_start = NULL;
	bool has_run = launch->pid ||
	               run_program(program, door, socket, &inheritance, status, &cannot_start);

	if (launch->pid)
		*status = supervise(0, socket, &(struct witness){ .pid = -1 });
	g_thread_join(keeper);
	if (!has_run || recorder.status == W_EXITCODE(OUTCOME_NOT_ATTACHED, 0))
		destination_undo(file);
	if (cannot_start) {
		g_propagate_error(error, g_steal_pointer(&cannot_start));
		return false;
	}
	if (WIFSIGNALED(recorder.status) && launch->pid)
		join_clean_up(launch->pid, program->runtime_path);
	if (WIFSIGNALED(recorder.status))
		return fail(error, ERROR_FAILED,
		            "the recorder died (%s), so its output is cut there",
		            g_strsignal(WTERMSIG(recorder.status)));
	return recorder.status == 0 || fail(error, ERROR_TOLD, "the recording failed");
}

/* Our own descriptors must not take the place of a closed stream. The program finds it closed. */
static void hold_closed_streams(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	fd_clear(&fd);
}

bool launch_open_output(const struct launch *launch, struct destination *file, GError **error)
{
	if (!destination_open(file, launch->output ?: "-", error))
		return false;
	return launch->kind->writes_text || !isatty(file->fd) ||
	       fail(error, ERROR_FAILED,
	            "a trace is not text, so it cannot go to a terminal; name a file with -o");
}

/* Signals that came for the program are stale by now; later ones should act as usual. */
static void release_signals(void)
{
	sigset_t all;

	sigfillset(&all);
	while (sigtimedwait(&all, NULL, &(struct timespec){ 0 }) > 0)
		continue;
	sigprocmask(SIG_UNBLOCK, &all, NULL);
}

/* For a process that cannot take the runtime, such as a static one or a thread of the kernel's. */
static bool watch_kernel_only(const struct launch *launch, int *status, GError **error)
{
	AUTO_FD int process = pidfd_open(launch->pid, 0);

	if (process < 0 || launch->pid == getpid())
		return false;
	say("only what the kernel does for it is traced: %s", (*error)->message);
	g_clear_error(error);
	*status = 0;
	return run_alone(launch, error);
}

bool launch_program(const struct launch *launch, int *status, GError **error)
{
	__attribute__((cleanup(program_clear))) struct program program = { 0 };
	__attribute__((cleanup(destination_clear))) struct destination file = { .fd = -1 };
	__attribute__((cleanup(door_close))) struct door door = { .listener = -1 };

	hold_closed_streams();
	if (launch->pid && !join_check(launch->pid, error))
		return launch->watches_kernel && watch_kernel_only(launch, status, error);

	bool is_found = launch->pid ? !!(program.runtime_path = find_runtime(error))
	                            : program_find(&program, launch->command,
	                                           launch->watches_kernel, error);

	if (!is_found || !door_open(&door, error))
		return false;
	if (!launch_open_output(launch, &file, error)) {
		destination_undo(&file);
		return false;
	}

	bool succeeded = run(launch, &program, &file, &door, status, error);
	release_signals();
	return succeeded;
}

int launch_exit_status(int status)
{
	/* A shell ends its loop or script only if we die of Ctrl-C as the program did. */
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGINT) {
		signal(SIGINT, SIG_DFL);
		raise(SIGINT);
	}
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

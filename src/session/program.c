#include "session/program.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/message.h"
#include "binary/program.h"
#include "protocol/environment.h"

char *find_runtime(GError **error)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", error);

	if (!self)
		return NULL;

	g_autofree char *folder = g_path_get_dirname(self);
	g_autofree char *in_build = g_build_filename(folder, RUNTIME_IN_BUILD, NULL);
	g_autofree char *installed = g_build_filename(folder, RUNTIME_INSTALLED, NULL);
	g_autofree char *path = realpath(in_build, NULL) ?: realpath(installed, NULL);

	if (!path) {
		fail(error, ERROR_FAILED,
		     "the runtime library %s is missing; build or install probewire again",
		     installed);
		return NULL;
	}
	/* LD_PRELOAD has no way to quote these, so the file goes by a descriptor that we keep. */
	if (strpbrk(path, " :$"))
		return g_strdup_printf("/proc/%d/fd/%d", getpid(),
		                       open(path, O_RDONLY | O_CLOEXEC));
	return g_steal_pointer(&path);
}

static bool cannot_run(GError **error, const char *name, int cause)
{
	if (cause == ENOENT && strchr(name, '/') && access(name, F_OK) == 0)
		return fail(error, ERROR_CANNOT_RUN,
		            "cannot run %s: its interpreter is missing; "
		            "check its first line, and that line's ending",
		            name);
	if (cause == ENOENT && !strchr(name, '/'))
		return fail(error, ERROR_NOT_FOUND, "%s: no such command or program; %s", name,
		            access(name, X_OK) == 0 ? "put ./ before a program in this folder"
		                                    : "see 'probewire --help', and check PATH");
	return fail(error, cause == ENOENT ? ERROR_NOT_FOUND : ERROR_CANNOT_RUN,
	            "cannot run %s: %s", name, g_strerror(cause));
}

bool program_find(struct program *program, char **command, bool may_go_without, GError **error)
{
	const char *name = command[0];

	*program = (struct program){ .command = command };
	program->path = strchr(name, '/') ? g_strdup(name) : g_find_program_in_path(name);
	if (!program->path)
		return cannot_run(error, name, ENOENT);
	if (access(program->path, X_OK))
		return cannot_run(error, name, errno);
	if (g_file_test(program->path, G_FILE_TEST_IS_DIR))
		return cannot_run(error, name, EISDIR);
	program->goes_without = !program_accepts_preload("", program->path, &program->load_first,
	                                                 may_go_without ? NULL : error);
	if (program->goes_without && may_go_without)
		say("%s cannot be traced itself, so only what the kernel does for it is", name);
	return (!program->goes_without || may_go_without) &&
	       (program->runtime_path = find_runtime(error));
}

void program_clear(struct program *program)
{
	g_free(program->path);
	g_free(program->runtime_path);
	g_free(program->load_first);
}

static void leave_terminal(void)
{
	int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (isatty(fd))
			dup2(nowhere, fd);
}

/* Returns the errno of a failure. */
G_GNUC_NO_INLINE
static int become_program(const struct program *program, const struct inheritance *inheritance,
                          char **environment)
{
	if (inheritance->output_is_trace)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (inheritance->terminal_is_taken)
		leave_terminal();
	/* Under Yama the recorder, which is no ancestor, could not change its code later. */
	prctl(PR_SET_PTRACER, getppid());
	sigaction(SIGCHLD, &inheritance->child_action, NULL);
	sigprocmask(SIG_SETMASK, &inheritance->mask, NULL);
	/* With a slash in the path this only adds the shell, for a script with no "#!". */
	execvpe(program->path, program->command, program->goes_without ? environ : environment);
	return errno;
}

/*
 * vfork spares copying our mappings, and we have no handlers that could run in the child. The child
 * may overwrite any variable of this frame, so the parent must need none.
 */
G_GNUC_NO_INLINE
static pid_t spawn(const struct program *program, const struct inheritance *inheritance,
                   char **environment, volatile int *cause)
{
	pid_t pid = vfork();

	if (pid == 0) {
		/* NOLINTNEXTLINE(clang-analyzer-unix.Vfork): on Linux, the child may do this */
		*cause = become_program(program, inheritance, environment);
		_exit(EXIT_FAILURE);
	}
	return pid;
}

pid_t program_start(const struct program *program, const char *session_variable,
                    const struct inheritance *inheritance, GError **error)
{
	struct preload preload = { environ, program->load_first ?: "", program->runtime_path,
		                   session_variable };
	g_autofree char **environment =
		preload_environment(&preload, g_malloc(preload_size(&preload)));
	volatile int cause = 0;
	pid_t pid = spawn(program, inheritance, environment, &cause);

	if (pid < 0) {
		fail_errno(error, "cannot start a process");
	} else if (cause) {
		waitpid(pid, NULL, 0);
		cannot_run(error, program->path, cause);
	}
	return cause ? -1 : pid;
}

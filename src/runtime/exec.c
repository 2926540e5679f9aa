/* Follows exec: hands the runtime on to the next program, if that program can load it. */
#include <fcntl.h>
#include <linux/limits.h>
#include <unistd.h>

#include "protocol/environment.h"
#include "runtime/clock.h"
#include "runtime/hooks.h"
#include "runtime/mailbox.h"
#include "runtime/session.h"
#include "runtime/sys.h"
#include "runtime/writer.h"

enum {
	/* Beyond this the environment is mapped, which a vfork child leaves behind in its parent.
	 */
	MAX_STACK_ENVIRONMENT = 4096,
	MAX_LIBRARY_NAME = 256,
};

struct exec {
	enum runtime_entry hook;
	int folder;
	const char *path;
	char *const *arguments;
	int flags;
};

static long run(const struct exec *exec, char *const *environment)
{
	switch (exec->hook) {
	case HOOK_EXECVE:
		return ORIGINAL(HOOK_EXECVE, hook_execve)(exec->path, exec->arguments, environment);
	case HOOK_FEXECVE:
		return ORIGINAL(HOOK_FEXECVE, hook_fexecve)(exec->folder, exec->arguments,
		                                            environment);
	default:
		return ORIGINAL(HOOK_EXECVEAT, hook_execveat)(
			exec->folder, exec->path, exec->arguments, environment, exec->flags);
	}
}

static bool may_access(int folder, const char *path, int mode)
{
	return SYS(SYS_faccessat, folder, path, mode) == 0;
}

/* The loader would then ignore our library, and our variable would stay in view. */
static bool has_borrowed_rights(void)
{
	return SYS(SYS_getuid) != SYS(SYS_geteuid) || SYS(SYS_getgid) != SYS(SYS_getegid);
}

/* A program that is itself starting a trace keeps its child to itself. */
static bool is_worth_asking(const struct exec *exec, char *const *environment)
{
	if (!session_is_live() || environment_find(environment, SESSION_PREFIX))
		return false;
	/* Most calls are the misses of a search through PATH. This also proves the pointer good. */
	if (!may_access(exec->folder, exec->path, X_OK) && exec->hook != HOOK_FEXECVE &&
	    !(exec->flags & AT_EMPTY_PATH))
		return false;
	if (bulletin->is_attached ||
	    (!has_borrowed_rights() && may_access(AT_FDCWD, bulletin->runtime_path, R_OK)))
		return true;
	session_count(MISHAP_RUNTIME_UNREADABLE, 1);
	return false;
}

static bool recorder_follows(const struct exec *exec, char load_first[MAX_LIBRARY_NAME])
{
	AUTO_LETTER letter;
	size_t size = exec->path ? strlen(exec->path) + 1 : 0;

	if (!letter_open(&letter) || size == 0 || size > PATH_MAX)
		return false;

	struct exec_request *request = (struct exec_request *)letter.body;
	request->folder = exec->folder;
	memcpy(request->path, exec->path, size);
	if (!letter_send(&letter, REQUEST_EXEC, sizeof(*request) + size) ||
	    letter.answer_size == 0 || letter.answer_size > MAX_LIBRARY_NAME)
		return false;
	memcpy(load_first, letter.answer, letter.answer_size);
	return true;
}

static long follow(const struct exec *exec, char *const *environment)
{
	char load_first[MAX_LIBRARY_NAME];
	struct preload preload = { environment, load_first, bulletin->runtime_path,
		                   session_variable };
	uint64_t start = clock_now();

	if (!is_worth_asking(exec, environment) || !recorder_follows(exec, load_first))
		return run(exec, environment);
	writer_pause_since(start);

	size_t size = preload_size(&preload);
	if (size <= MAX_STACK_ENVIRONMENT)
		return run(exec, preload_environment(&preload, __builtin_alloca(size)));

	void *memory = map_private(0, size, 0);
	long result = run(exec, memory ? preload_environment(&preload, memory) : environment);

	if (memory)
		SYS(SYS_munmap, memory, size);
	return result;
}

int hook_execve(const char *path, char *const *arguments, char *const *environment)
{
	return follow(&(struct exec){ HOOK_EXECVE, AT_FDCWD, path, arguments, 0 }, environment);
}

int hook_execveat(int folder, const char *path, char *const *arguments, char *const *environment,
                  int flags)
{
	return follow(&(struct exec){ HOOK_EXECVEAT, folder, path, arguments, flags }, environment);
}

int hook_fexecve(int fd, char *const *arguments, char *const *environment)
{
	return follow(&(struct exec){ HOOK_FEXECVE, fd, "", arguments, 0 }, environment);
}

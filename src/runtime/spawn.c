/* Hooks the calls that start a child in this memory and on this thread's storage. */
#include <errno.h>
#include <sched.h>

#include "runtime/hooks.h"
#include "runtime/writer.h"

void spawn_lend_thread(void)
{
	writer_lend();
}

int spawn_finish_vfork(int result)
{
	writer_reclaim();
	if (result >= 0)
		return result;
	errno = -result;
	return -1;
}

int hook_clone(int (*run)(void *), void *stack, int flags, void *argument, pid_t *parent_tid,
               void *storage, pid_t *child_tid)
{
	bool lends = flags & CLONE_VM && !(flags & CLONE_SETTLS);

	if (lends)
		writer_lend();

	int result = ORIGINAL(HOOK_CLONE, hook_clone)(run, stack, flags, argument, parent_tid,
	                                              storage, child_tid);
	/* Otherwise there is no telling when the child is done. */
	if (lends && (result < 0 || flags & CLONE_VFORK))
		writer_reclaim();
	return result;
}

static int spawn(enum runtime_entry entry, pid_t *pid, const char *path,
                 const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *attributes,
                 char *const *arguments, char *const *environment)
{
	writer_lend();

	int result = ORIGINAL(entry, hook_posix_spawn)(pid, path, actions, attributes, arguments,
	                                               environment);
	writer_reclaim();
	return result;
}

int hook_posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                     const posix_spawnattr_t *attributes, char *const *arguments,
                     char *const *environment)
{
	return spawn(HOOK_POSIX_SPAWN, pid, path, actions, attributes, arguments, environment);
}

int hook_posix_spawnp(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                      const posix_spawnattr_t *attributes, char *const *arguments,
                      char *const *environment)
{
	return spawn(HOOK_POSIX_SPAWNP, pid, path, actions, attributes, arguments, environment);
}

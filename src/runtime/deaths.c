/* deaths.c: tells the recorder of children that a signal killed. The hooks are in hooks.h. */
#include "runtime/hooks.h"
#include "runtime/hot.h"
#include "runtime/mailbox.h"
#include "runtime/session.h"

/* Only its parent learns how a process ended. */
static void tell_of_killed_child(pid_t pid, int signal)
{
	if (!session_is_live())
		return;

	AUTO_LETTER letter;

	if (!letter_open(&letter))
		return;
	*(struct death_request *)letter.body = (struct death_request){ pid, signal };
	letter_send(&letter, REQUEST_DEATH, sizeof(struct death_request));
}

pid_t hook_wait4(pid_t which, int *status, int options, struct rusage *usage)
{
	int unwanted;

	status = status ?: &unwanted;

	pid_t pid = ORIGINAL(HOOK_WAIT4, hook_wait4)(which, status, options, usage);

	if (pid > 0 && WIFSIGNALED(*status))
		tell_of_killed_child(pid, WTERMSIG(*status));
	return pid;
}

int hook_waitid(idtype_t type, id_t which, siginfo_t *info, int options)
{
	siginfo_t unwanted;

	info = info ?: &unwanted;

	int result = ORIGINAL(HOOK_WAITID, hook_waitid)(type, which, info, options);

	if (result == 0 && !(options & WNOWAIT) &&
	    (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED))
		tell_of_killed_child(info->si_pid, info->si_status);
	return result;
}

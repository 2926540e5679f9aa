#include "runtime/hooks.h"

#include <sys/syscall.h>

#include "runtime/control/thread.h"
#include "runtime/hot.h"
#include "runtime/usdt.h"

uintptr_t hook_originals[ENTRY_COUNT];

static long run_alone(enum runtime_entry entry, long a, long b, long c)
{
	bool is_aside = control_thread_step_aside();
	long result = ((long (*)(long, long, long))hook_originals[entry])(a, b, c);

	if (is_aside)
		control_thread_come_back();
	return result;
}

#define ALONE_HOOK(number, name)                                                                   \
	static long hook_##name(long a, long b, long c)                                            \
	{                                                                                          \
		return run_alone(HOOK_FIRST_ALONE + (number), a, b, c);                            \
	}
ALONE_FUNCTIONS(ALONE_HOOK)

/* syscall() is a second way to the calls that the other hooks watch. */
static long hook_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	if (number == SYS_execve)
		return hook_execve((const char *)a, (char *const *)b, (char *const *)c);
	if (number == SYS_execveat)
		return hook_execveat(a, (const char *)b, (char *const *)c, (char *const *)d, e);
	if (number == SYS_unshare || number == SYS_setns)
		return run_alone(HOOK_SYSCALL, number, a, b);
	/* It may be the last, and the control thread must not keep the process alive. */
	if (number == SYS_exit)
		control_thread_dismiss();
	if (number == SYS_prctl)
		sandbox_before_prctl(a, b, c);
	if (number == SYS_seccomp)
		sandbox_before_seccomp(a, b, c);
	return ORIGINAL(HOOK_SYSCALL, hook_syscall)(number, a, b, c, d, e, f);
}

void hooks_fill_entries(uintptr_t entries[ENTRY_COUNT])
{
	entries[ENTRY_PROBE] = (uintptr_t)probes.enter;
	entries[ENTRY_EXPOSED_PROBE] = (uintptr_t)arch_general_probes.enter;
	entries[ENTRY_ALLOCATOR] = (uintptr_t)arch_allocator_entry;
	entries[ENTRY_USDT] = (uintptr_t)arch_usdt_gate;
	entries[ENTRY_CAPTURING_PROBE] = (uintptr_t)arch_enter_capturing;
	entries[HOOK_LOADER_EVENT] = (uintptr_t)hook_loader_event;
	entries[HOOK_SIGACTION] = (uintptr_t)hook_sigaction;
	entries[HOOK_EXECVE] = (uintptr_t)hook_execve;
	entries[HOOK_EXECVEAT] = (uintptr_t)hook_execveat;
	entries[HOOK_FEXECVE] = (uintptr_t)hook_fexecve;
	entries[HOOK_VFORK] = (uintptr_t)arch_vfork;
	entries[HOOK_CLONE] = (uintptr_t)hook_clone;
	entries[HOOK_POSIX_SPAWN] = (uintptr_t)hook_posix_spawn;
	entries[HOOK_POSIX_SPAWNP] = (uintptr_t)hook_posix_spawnp;
	entries[HOOK_SYSCALL] = (uintptr_t)hook_syscall;
	entries[HOOK_PRCTL] = (uintptr_t)hook_prctl;
	entries[HOOK_LONGJMP] = (uintptr_t)hook_longjmp;
	entries[HOOK_LONGJMP_CHK] = (uintptr_t)hook_longjmp_chk;
	entries[HOOK_WAIT4] = (uintptr_t)hook_wait4;
	entries[HOOK_WAITID] = (uintptr_t)hook_waitid;
#define ALONE_ENTRY(number, name) entries[HOOK_FIRST_ALONE + (number)] = (uintptr_t)hook_##name;
	ALONE_FUNCTIONS(ALONE_ENTRY)
}

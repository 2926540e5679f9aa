/*
 * A program may forbid itself system calls that we make, on pain of death. So its seccomp filter is
 * tried on ours before it takes effect, and if any would not pass, the process goes quiet.
 */
#include "common/seccomp.h"
#include "runtime/control/thread.h"
#include "runtime/hooks.h"
#include "runtime/peek.h"
#include "runtime/session.h"
#include "runtime/sys.h"
#include "runtime/writer.h"

/* Libraries pass NULL to learn whether the kernel has seccomp at all. */
static void check_filter(const struct sock_fprog *filter)
{
	for (size_t i = 0; filter && filter->filter && i < COUNT_OF(runtime_calls); i++)
		if (!filter_allows(filter, runtime_calls[i]))
			session_go_quiet();
	if (filter && filter->filter &&
	    !filter_allows(filter, (struct seccomp_data){ .nr = SYS_process_vm_readv }))
		peek_is_forbidden = true;
}

void sandbox_before_seccomp(long operation, long flags, long filter)
{
	if (operation == SECCOMP_SET_MODE_STRICT && flags == 0)
		session_go_quiet();
	else if (operation == SECCOMP_SET_MODE_FILTER)
		check_filter((const struct sock_fprog *)filter);
	/* A filter would either kill the control thread, or have a hole in it. */
	if (operation == SECCOMP_SET_MODE_STRICT ||
	    (operation == SECCOMP_SET_MODE_FILTER && filter))
		control_thread_dismiss();
}

void sandbox_before_prctl(int option, long mode, long filter)
{
	if (option == PR_SET_SECCOMP)
		sandbox_before_seccomp(mode - SECCOMP_MODE_STRICT + SECCOMP_SET_MODE_STRICT, 0,
		                       filter);
	else if (option == PR_SET_TSC && mode == PR_TSC_SIGSEGV)
		session_go_quiet();
}

int hook_prctl(int option, long a, long b, long c, long d)
{
	sandbox_before_prctl(option, a, b);

	int result = ORIGINAL(HOOK_PRCTL, hook_prctl)(option, a, b, c, d);

	if (option == PR_SET_NAME && result == 0)
		writer_rename((const char *)a);
	return result;
}

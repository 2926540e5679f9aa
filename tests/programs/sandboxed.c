// A child locks itself in with seccomp and then runs code that has not run before: with a harmless
// filter, or given "allowlist" or "strict", with one that kills for nearly any system call.
#define _GNU_SOURCE
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "hazard.h"

TRACED long confined(long x)
{
	OPAQUE(x);
	return x + 1;
}

/* The filter does `on_match` for `call`, and `otherwise` for the rest. */
static void install_filter(int call, unsigned on_match, unsigned otherwise)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, on_match),
		BPF_STMT(BPF_RET | BPF_K, otherwise),
	};
	struct sock_fprog filter = { sizeof(steps) / sizeof(*steps), steps };

	CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter) == 0);
}

int main(int argc, char **argv)
{
	int status;
	pid_t pid = fork();

	if (pid == 0) {
		long sum = 0;

		if (argc < 2)
			install_filter(SYS_reboot, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW);
		else if (argv[1][0] == 'a')
			install_filter(SYS_exit, SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS);
		else
			prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT, 0, 0, 0);
		for (int i = 0; i < 50000; i++)
			sum = confined(sum);
		syscall(SYS_exit, sum != 50000);
	}
	CHECK(pid > 0 && waitpid(pid, &status, 0) == pid && status == 0);
	puts("the child lived");
}

// Runs four sandboxes at once, each as process 1 of its own namespace where the system allows it.
// Exposes a tracer that tells threads apart, or judges them dead, by the id that they see.
//
// calls: sandboxed=4 work=200000
#define _GNU_SOURCE
#include "hazard.h"
#include <sched.h>

TRACED void work(void)
{
	BARRIER();
}

TRACED void sandboxed(void)
{
	for (int i = 0; i < 50000; i++) {
		work();
		if (i % 10000 == 0)
			usleep(60000);
	}
}

static void launch_sandbox(void)
{
	int isolated = unshare(CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC) == 0;
	pid_t pid = fork();

	if (pid == 0) {
		CHECK(!isolated || getpid() == 1);
		sandboxed();
	} else {
		REAP(pid);
	}
	_exit(0);
}

int main(void)
{
	for (int i = 0; i < 4; i++)
		if (fork() == 0)
			launch_sandbox();
	for (int i = 0; i < 4; i++)
		REAP(-1);
	puts("four sandboxes");
}

// A child aborts and then its parent stores through a null pointer, each inside open frames.
// Exposes a lost tail of the trace, a crash handler left in view, and a changed cause of death.
//
// calls: leaf=12000 fail=10
// exit: 139
#include "hazard.h"
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int leaves, returns;
static volatile int *volatile nowhere;

TRACED void leaf(void)
{
	leaves++;
}

TRACED void fail(int depth, int by_abort)
{
	for (int i = 0; i < 1200; i++)
		leaf();
	if (depth > 1)
		fail(depth - 1, by_abort);
	else if (by_abort)
		abort();
	else
		*nowhere = 1;
	returns++;
}

int main(void)
{
	pid_t pid = fork();
	if (pid == 0)
		fail(5, 1);
	int status;
	CHECK(pid > 0 && waitpid(pid, &status, 0) == pid);
	CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
	struct sigaction action;
	CHECK(sigaction(SIGSEGV, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
	puts("the child aborted");
	fflush(stdout);
	fail(5, 0);
	return 1;
}

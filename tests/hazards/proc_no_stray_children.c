// Waits for any child until there is none, and counts SIGCHLD, as shells and init programs do.
// Exposes a tracer that makes its helper a child of the program, or signals it.
//
// calls: on_child=1 work=100000
#include "hazard.h"
#include <errno.h>
#include <signal.h>

static volatile int signals;

TRACED void on_child(int sig)
{
	BARRIER();
	signals += sig == SIGCHLD;
}

TRACED void work(void)
{
	BARRIER();
}

int main(void)
{
	CHECK(signal(SIGCHLD, on_child) == SIG_DFL);
	CHECK(waitpid(-1, NULL, __WALL | WNOHANG) < 0 && errno == ECHILD);
	if (fork() == 0) {
		for (int i = 0; i < 100000; i++)
			work();
		_exit(0);
	}
	REAP(-1);
	CHECK(waitpid(-1, NULL, __WALL) < 0 && errno == ECHILD && signals == 1);
	puts("one child");
}

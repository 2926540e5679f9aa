// A vfork child borrows its parent's memory, enters traced functions and leaves from inside one by
// exec or _exit. Exposes per-thread tracer state that the child corrupts for the parent.
//
// calls: launch=20 leave=20 leaf=1200
#define _GNU_SOURCE
#include "hazard.h"
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long leaves;

TRACED void leaf(void)
{
	leaves++;
}

TRACED void leave(const char *self, int by_exec)
{
	for (int i = 0; i < 10; i++)
		leaf();
	if (by_exec)
		execl(self, self, "child", (char *)NULL);
	_exit(5);
}

TRACED int launch(const char *self, int by_exec)
{
	pid_t pid = vfork();
	if (pid == 0)
		leave(self, by_exec);
	int status;
	CHECK(pid > 0 && waitpid(pid, &status, 0) == pid && WIFEXITED(status));
	return WEXITSTATUS(status);
}

int main(int argc, char **argv)
{
	if (argc > 1) {
		for (int i = 0; i < 100; i++)
			leaf();
		return 6;
	}
	for (int i = 0; i < 20; i++)
		CHECK(launch(argv[0], i % 2) == 5 + i % 2);
	CHECK(leaves == 200);
	puts("20 children finished");
	return 0;
}

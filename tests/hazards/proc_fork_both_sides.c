// Forks three traced frames deep; parent and child both return through those frames and go on
// calling. Exposes a child that shares its parent's buffer or repeats the events before the fork.
//
// calls: leaf=41000 split=3
#include "hazard.h"
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long leaves, returns;

TRACED void leaf(void)
{
	leaves++;
}

TRACED pid_t split(int depth)
{
	pid_t pid = depth > 1 ? split(depth - 1) : fork();
	returns++;
	return pid;
}

int main(void)
{
	for (int i = 0; i < 1000; i++)
		leaf();
	pid_t pid = split(3);
	CHECK(pid >= 0 && returns == 3);
	for (int i = 0; i < 20000; i++)
		leaf();
	CHECK(leaves == 21000);
	if (pid == 0)
		return 17;

	int status;
	CHECK(waitpid(pid, &status, 0) == pid);
	CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 17);
	puts("both sides finished");
	return 0;
}

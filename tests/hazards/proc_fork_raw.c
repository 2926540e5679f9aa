// Makes one child with _Fork and one with the bare system call, so no pthread_atfork handler runs.
// Exposes a tracer that misses the fork and lets three processes write to one buffer.
//
// calls: in_parent=50000 in_first=50000 in_second=50000
#define _GNU_SOURCE
#include "hazard.h"
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	STEPS = 50000
};
static volatile long total;

TRACED void in_parent(void)
{
	total += 1;
}
TRACED void in_first(void)
{
	total += 2;
}
TRACED void in_second(void)
{
	total += 3;
}

static void repeat(void (*step)(void))
{
	for (int i = 0; i < STEPS; i++)
		step();
}

int main(void)
{
	pid_t first = _Fork();
	if (first == 0) {
		repeat(in_first);
		_exit(total != 2 * STEPS);
	}
	pid_t second = syscall(SYS_fork);
	if (second == 0) {
		repeat(in_second);
		_exit(total != 3 * STEPS);
	}
	repeat(in_parent);

	int status;
	CHECK(first > 0 && waitpid(first, &status, 0) == first && status == 0);
	CHECK(second > 0 && waitpid(second, &status, 0) == second && status == 0);
	CHECK(total == STEPS);
	puts("three processes finished");
	return 0;
}

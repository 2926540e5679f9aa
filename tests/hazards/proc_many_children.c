// Runs 300 children, ten at a time, that make a few calls and leave by _exit. Exposes a fixed table
// of processes, buffers never reclaimed, and events that only an exit handler would flush.
//
// calls: child_main=300 leaf=6000
#include "hazard.h"
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int leaves;

TRACED void leaf(void)
{
	leaves++;
}

TRACED void child_main(int slot)
{
	for (int i = 0; i < 20; i++)
		leaf();
	_exit(leaves + slot);
}

int main(void)
{
	int total = 0, status;
	for (int batch = 0; batch < 30; batch++) {
		for (int slot = 0; slot < 10; slot++) {
			pid_t pid = fork();
			CHECK(pid >= 0);
			if (pid == 0)
				child_main(slot);
		}
		for (int slot = 0; slot < 10; slot++) {
			CHECK(wait(&status) > 0 && WIFEXITED(status));
			total += WEXITSTATUS(status);
		}
	}
	CHECK(total == 30 * 245);
	printf("exit codes add up to %d\n", total);
	return 0;
}

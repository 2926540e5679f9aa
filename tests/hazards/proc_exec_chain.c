// Replaces itself four times under one pid, each time after an exec that fails. Exposes events
// dropped at exec, a tracer shut down by a failed exec, and images confused with one another.
//
// calls: leaf=5000 next_image=4
#define _GNU_SOURCE
#include "hazard.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static volatile int leaves;

TRACED void leaf(void)
{
	leaves++;
}

TRACED void next_image(char *self, int stage)
{
	char number[] = { (char)('1' + stage), 0 };
	char *args[] = { self, number, NULL };
	fflush(stdout);
	switch (stage) {
	case 0:
		execv(self, args);
		break;
	case 1:
		execlp(self, self, number, (char *)NULL);
		break;
	case 2:
		execve("/proc/self/exe", args, environ);
		break;
	case 3:
		fexecve(open(self, O_RDONLY | O_CLOEXEC), args, environ);
		break;
	}
	CHECK(!"exec returned");
}

int main(int argc, char **argv)
{
	int stage = argc > 1 ? atoi(argv[1]) : 0;
	for (int i = 0; i < 500; i++)
		leaf();
	CHECK(execv("./no-such-program", argv) == -1 && errno == ENOENT);
	for (int i = 0; i < 500; i++)
		leaf();
	CHECK(leaves == 1000);
	printf("stage %d\n", stage);
	if (stage < 4)
		next_image(argv[0], stage);
	return 0;
}

// Runs itself again with an empty environment and checks that it arrives empty. Exposes a tracer
// that loses the new image, or follows it only by leaving its own variables in view.
//
// calls: before_exec=100 after_exec=200
#define _GNU_SOURCE
#include "hazard.h"
#include <stdio.h>
#include <unistd.h>

static volatile int total;

TRACED void before_exec(void)
{
	total += 1;
}
TRACED void after_exec(void)
{
	total += 2;
}

int main(int argc, char **argv)
{
	if (argc == 1) {
		for (int i = 0; i < 100; i++)
			before_exec();
		char *args[] = { argv[0], "again", NULL };
		char *nothing[] = { NULL };
		execve(argv[0], args, nothing);
		CHECK(!"exec returned");
	}
	for (int i = 0; i < 200; i++)
		after_exec();
	CHECK(total == 400);
	CHECK(environ[0] == NULL);
	puts("the environment is empty");
	return 0;
}

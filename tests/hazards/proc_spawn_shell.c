// Starts copies of itself through posix_spawn, system and popen, which create processes inside
// libc, and talks to them over stdin and stdout. Exposes lost descendants and disturbed pipes.
//
// calls: add_up=4 add=300
#define _GNU_SOURCE
#include "hazard.h"
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int sum;

TRACED void add(int value)
{
	sum += value;
}

TRACED void add_up(int limit)
{
	for (int i = 1; i <= limit; i++)
		add(i);
	printf("%d\n", sum);
}

int main(int argc, char **argv)
{
	int value, status;
	if (argc > 1) {
		if (argv[1][0] == '-')
			CHECK(scanf("%d", &value) == 1);
		else
			value = atoi(argv[1]);
		add_up(value);
		return 0;
	}

	pid_t pid;
	char *args[] = { argv[0], "30", NULL };
	CHECK(posix_spawn(&pid, "./no-such-program", NULL, NULL, args, environ) == ENOENT);
	CHECK(posix_spawn(&pid, argv[0], NULL, NULL, args, environ) == 0);
	CHECK(waitpid(pid, &status, 0) == pid && status == 0);

	CHECK(setenv("SELF", argv[0], 1) == 0);
	CHECK(system("echo 60 | \"$SELF\" -") == 0);
	FILE *to = popen("\"$SELF\" -", "w");
	CHECK(to && fputs("90\n", to) >= 0 && pclose(to) == 0);
	FILE *from = popen("\"$SELF\" 120", "r");
	CHECK(from && fscanf(from, "%d", &value) == 1 && pclose(from) == 0);
	CHECK(value == 7260);
	puts("four copies finished");
	return 0;
}

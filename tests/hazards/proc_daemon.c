// Becomes a daemon: two forks, setsid, chdir, every descriptor closed, then 3..1023 reused for a
// pipe. Exposes a tracer that needs a descriptor or a path, or writes to one it has lost.
//
// calls: serve=100000 detach=1
#define _GNU_SOURCE
#include "hazard.h"
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long served;

TRACED void serve(void)
{
	served++;
}

// Returns in the daemon only, with the report pipe as descriptor 0 and nothing else open.
TRACED void detach(int report)
{
	CHECK(setsid() > 0);
	pid_t pid = fork();
	if (pid != 0)
		_exit(pid < 0);
	// Not "/", where a -pg build would leave its profile.
	CHECK(chdir("/proc") == 0 && dup2(report, 0) == 0);
	CHECK(close_range(1, ~0U, 0) == 0);
}

int main(void)
{
	int report[2], status;
	CHECK(pipe(report) == 0);
	pid_t pid = fork();
	if (pid == 0) {
		detach(report[1]);
		for (int i = 0; i < 50000; i++)
			serve();
		CHECK(open("/dev/null", O_WRONLY) == 1 && dup(1) == 2);
		for (int fd = 3; fd < 1024; fd++)
			CHECK(dup2(0, fd) == fd);
		for (int i = 0; i < 50000; i++)
			serve();
		long count = served;
		CHECK(write(1023, &count, sizeof count) == sizeof count);
		exit(0);
	}
	CHECK(pid > 0 && close(report[1]) == 0);
	CHECK(waitpid(pid, &status, 0) == pid && status == 0);

	long count;
	char stray;
	CHECK(read(report[0], &count, sizeof count) == sizeof count && count == 100000);
	CHECK(read(report[0], &stray, 1) == 0);
	printf("the daemon served %ld\n", count);
	return 0;
}

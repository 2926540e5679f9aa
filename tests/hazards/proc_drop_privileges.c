// Gives up root (if it has it) and the right to open any descriptor, then starts a thread and a
// child. Exposes a tracer that must open a file or shared memory for each new thread or process.
//
// flags: -pthread
// calls: leaf=150000 work=3
#define _GNU_SOURCE
#include "hazard.h"
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	NOBODY = 65534
};
static volatile long leaves;

TRACED void leaf(void)
{
	leaves++;
}

TRACED void *work(void *unused)
{
	for (int i = 0; i < 50000; i++)
		leaf();
	return unused;
}

int main(void)
{
	// EINVAL: a user namespace in which that id does not exist.
	if (geteuid() == 0)
		CHECK((setgid(NOBODY) == 0 && setuid(NOBODY) == 0) || errno == EINVAL);
	struct rlimit three = { 3, 3 };
	CHECK(setrlimit(RLIMIT_NOFILE, &three) == 0);
	CHECK(open("/dev/null", O_RDONLY) == -1 && errno == EMFILE);

	work(NULL);
	pthread_t thread;
	CHECK(pthread_create(&thread, NULL, work, NULL) == 0);
	CHECK(pthread_join(thread, NULL) == 0);
	pid_t pid = fork();
	if (pid == 0) {
		work(NULL);
		_exit(leaves != 150000);
	}
	int status;
	CHECK(pid > 0 && waitpid(pid, &status, 0) == pid && status == 0);
	puts("worked without privileges");
	return 0;
}

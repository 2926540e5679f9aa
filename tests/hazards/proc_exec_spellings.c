// Replaces itself by descriptor, by the bare system call, with a list, and from a second thread
// while the first makes traced calls. Exposes ways to exec after which tracing stops.
//
// flags: -pthread
// calls: stage=6 work=600
#define _GNU_SOURCE
#include "hazard.h"
#include <fcntl.h>
#include <pthread.h>
#include <sys/syscall.h>

static const char self[] = "/proc/self/exe";

TRACED void work(void)
{
	BARRIER();
}

TRACED void idle(void)
{
	usleep(10);
}

static void *exec_from_thread(void *argv)
{
	execv(self, argv);
	_exit(1);
}

TRACED void stage(int number)
{
	char next[] = { (char)('1' + number), 0 };
	char *argv[] = { "stage", next, NULL };
	pthread_t thread;

	for (int i = 0; i < 100; i++)
		work();
	switch (number) {
	case 0:
		fexecve(open(self, O_RDONLY | O_CLOEXEC), argv, environ);
		break;
	case 1:
		execveat(open("/proc/self", O_PATH | O_CLOEXEC), "exe", argv, environ, 0);
		break;
	case 2:
		syscall(SYS_execve, self, argv, environ);
		break;
	case 3:
		execlp(self, argv[0], argv[1], NULL);
		break;
	case 4:
		CHECK(pthread_create(&thread, NULL, exec_from_thread, argv) == 0);
		for (;;)
			idle();
	default:
		return;
	}
	CHECK(!"exec failed");
}

int main(int argc, char **argv)
{
	stage(argc > 1 ? atoi(argv[1]) : 0);
	puts("six stages");
}

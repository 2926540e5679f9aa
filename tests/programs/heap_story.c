// Allocates to a script whose every figure is known. The argument picks the scene.
// flags: -pthread -fno-builtin
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "hazard.h"

enum {
	PAGE = 4096
};

static void *volatile held[100], *volatile lost;

static inline __attribute__((always_inline)) void *inlined_make(size_t size)
{
	return malloc(size); // the inlined line
}

TRACED void scratch(void)
{
	for (int i = 0; i < 1000; i++)
		free(lost = malloc(25));
}

TRACED void hoard(void)
{
	for (int i = 0; i < 100; i++)
		held[i] = inlined_make(10000); // the calling line
}

TRACED void *drop(void *unused)
{
	for (int i = 0; i < 100; i++)
		free(held[i]);
	return unused;
}

TRACED void forget(void)
{
	for (int i = 0; i < 3; i++)
		lost = malloc(70);
	lost = strdup("1234567");
}

static void tour(void)
{
	pthread_t thread;

	scratch();
	hoard();
	CHECK(pthread_create(&thread, NULL, drop, NULL) == 0 && pthread_join(thread, NULL) == 0);
	forget();
	puts("done");
}

static void phases(void)
{
	forget();
	usleep(50000);
	hoard();
	usleep(50000);
	drop(NULL);
}

static void tidy(void)
{
	hoard();
	usleep(30000);
	drop(NULL);
}

TRACED void mappings(void)
{
	char *area = mmap(NULL, 10 * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(area != MAP_FAILED && munmap(area + 4 * PAGE, 2 * PAGE) == 0);
	CHECK(mremap(area, 4 * PAGE, 100 * PAGE, 0) == MAP_FAILED);
	area = mremap(area, 4 * PAGE, 100 * PAGE, MREMAP_MAYMOVE);
	CHECK(area != MAP_FAILED && munmap(area, 100 * PAGE) == 0);
	free(lost = malloc(10 << 20));
}

TRACED void in_child(void)
{
	lost = malloc(11);
}

static void family(char *self)
{
	hoard();
	if (fork() == 0) {
		drop(NULL);
		forget();
		execl(self, self, "none", NULL);
	}
	wait(NULL);
	if (vfork() == 0) {
		// NOLINTNEXTLINE(clang-analyzer-unix.Vfork): shells do this.
		in_child();
		_exit(0);
	}
	free(lost);
	drop(NULL);
}

TRACED void descend(int depth)
{
	if (depth > 1)
		descend(depth - 1);
	else
		free(lost = malloc(8));
	BARRIER();
}

/* Both give `variable` frames of many sizes, so different stacks end at the same address. */
TRACED void variable(size_t size)
{
	char room[size];
	char *start = room;

	OPAQUE(start);
	descend(1);
	BARRIER();
}

TRACED void left(size_t size)
{
	variable(size);
	BARRIER();
}

TRACED void right(size_t size)
{
	char room[64];
	char *start = room;

	OPAQUE(start);
	variable(size);
	BARRIER();
}

TRACED void on_signal(int number)
{
	descend(number - SIGUSR1 + 1);
	BARRIER();
}

TRACED void interrupted(void)
{
	CHECK(raise(SIGUSR1) == 0);
}

static void stacks(void)
{
	static char other_stack[1 << 16];
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_ONSTACK };

	for (size_t i = 0; i < 1000; i++) {
		left(16 + i % 20 * 16);
		right(16 + i % 19 * 16);
	}
	descend(300);
	descend(2000);
	CHECK(sigaltstack(&(stack_t){ other_stack, 0, sizeof(other_stack) }, NULL) == 0);
	CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
	interrupted();
}

/* Two children hold a block each at one time, though the first has long stopped allocating. */
static void workers(void)
{
	int ready[2], done[2];
	char byte;

	CHECK(pipe(ready) == 0 && pipe(done) == 0);
	for (int i = 0; i < 2; i++) {
		if (fork() == 0) {
			lost = malloc(1000000);
			CHECK(close(done[1]) == 0 && write(ready[1], "", 1) == 1);
			_exit((int)read(done[0], &byte, 1));
		}
		CHECK(read(ready[0], &byte, 1) == 1);
	}
	CHECK(close(done[1]) == 0 && wait(NULL) > 0 && wait(NULL) > 0);
}

/* Both hold their blocks at once. The parent takes its own when they are gone. */
static void killed_workers(sighandler_t on_child)
{
	const int margin_us = 10000; /* for the kernel's clock, which is not the trace's */
	int ready[2];
	pid_t children[2];
	char byte;

	CHECK(pipe(ready) == 0 && signal(SIGCHLD, on_child) != SIG_ERR);
	for (int i = 0; i < 2; i++) {
		if ((children[i] = fork()) == 0) {
			lost = malloc(1000000);
			CHECK(write(ready[1], "", 1) == 1);
			for (;;)
				pause();
		}
		CHECK(children[i] > 0 && read(ready[0], &byte, 1) == 1);
	}
	usleep(margin_us);
	CHECK(kill(children[0], SIGKILL) == 0 && kill(children[1], SIGTERM) == 0);
	while (wait(NULL) > 0)
		continue;
	usleep(margin_us);
	lost = malloc(1500000);
}

int main(int count, char **arguments)
{
	const char *scene = count > 1 ? arguments[1] : "tour";

	if (strcmp(scene, "tour") == 0)
		tour();
	else if (strcmp(scene, "phases") == 0)
		phases();
	else if (strcmp(scene, "tidy") == 0)
		tidy();
	else if (strcmp(scene, "mappings") == 0)
		mappings();
	else if (strcmp(scene, "family") == 0)
		family(arguments[0]);
	else if (strcmp(scene, "stacks") == 0)
		stacks();
	else if (strcmp(scene, "workers") == 0)
		workers();
	else if (strcmp(scene, "killed") == 0)
		killed_workers(SIG_DFL);
	else if (strcmp(scene, "unreaped") == 0)
		killed_workers(SIG_IGN);
	return 0;
}

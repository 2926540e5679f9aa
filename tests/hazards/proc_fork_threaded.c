// Forks 40 times while other threads make traced calls and allocate. Exposes a tracer lock that the
// child inherits held, and a child that flushes or retires the buffers of vanished threads.
//
// flags: -pthread
// calls: busy_step=120000 child_step=4000
#include "hazard.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	THREADS = 3,
	ROUNDS = 40
};
static pthread_barrier_t round_start;
static _Thread_local void *volatile block;

TRACED void busy_step(void)
{
	block = malloc(48);
	CHECK(block);
	free(block);
}
TRACED void child_step(void)
{
	block = malloc(96);
	CHECK(block);
	free(block);
}

static void *worker(void *unused)
{
	for (int round = 0; round < ROUNDS; round++) {
		pthread_barrier_wait(&round_start);
		for (int i = 0; i < 1000; i++)
			busy_step();
	}
	return unused;
}

int main(void)
{
	pthread_t threads[THREADS];
	CHECK(pthread_barrier_init(&round_start, NULL, THREADS + 1) == 0);
	for (int i = 0; i < THREADS; i++)
		CHECK(pthread_create(&threads[i], NULL, worker, NULL) == 0);
	for (int round = 0; round < ROUNDS; round++) {
		pthread_barrier_wait(&round_start);
		pid_t pid = fork();
		if (pid == 0) {
			for (int i = 0; i < 100; i++)
				child_step();
			exit(0);
		}
		int status;
		CHECK(pid > 0 && waitpid(pid, &status, 0) == pid && status == 0);
	}
	for (int i = 0; i < THREADS; i++)
		CHECK(pthread_join(threads[i], NULL) == 0);
	printf("%d children finished\n", ROUNDS);
	return 0;
}

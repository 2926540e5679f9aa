// Calls exit while three threads are still making traced calls. Exposes a tracer that unmaps its
// state under running threads, waits for them, or loses what they recorded earlier.
//
// flags: -pthread
// calls: counted=15000 thread_main=3
#include "hazard.h"
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static atomic_long total, spins;
static pthread_barrier_t counted_done;

TRACED void counted(void)
{
	total++;
}

// Slow enough to keep the trace small however long the exit takes.
TRACED void spin(void)
{
	for (volatile int i = 0; i < 5000; i++)
		continue;
	spins++;
}

TRACED void *thread_main(void *unused)
{
	for (int i = 0; i < 5000; i++)
		counted();
	pthread_barrier_wait(&counted_done);
	for (;;)
		spin();
	return unused;
}

int main(void)
{
	CHECK(pthread_barrier_init(&counted_done, NULL, 4) == 0);
	for (int i = 0; i < 3; i++) {
		pthread_t thread;
		CHECK(pthread_create(&thread, NULL, thread_main, NULL) == 0);
	}
	pthread_barrier_wait(&counted_done);
	while (spins < 100)
		usleep(1000);
	CHECK(total == 15000);
	puts("leaving the threads running");
	exit(0);
}

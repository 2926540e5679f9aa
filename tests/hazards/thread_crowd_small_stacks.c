// Keeps 200 threads alive at once, each on the smallest stack allowed and using 4 KiB of it.
// Exposes a cap on live threads, and large thread-local data or frames that eat a thread's stack.
//
// flags: -pthread
// calls: thread_main=200 leaf=40000
#include "hazard.h"
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum {
	THREADS = 200
};
static pthread_barrier_t all_alive;
static atomic_long total;

TRACED void leaf(int value)
{
	total += value;
}

TRACED void *thread_main(void *unused)
{
	volatile char scratch[4096];
	for (int i = 0; i < 4096; i++)
		scratch[i] = 1;
	for (int i = 0; i < 200; i++) {
		if (i == 100)
			pthread_barrier_wait(&all_alive);
		leaf(scratch[i * 20]);
	}
	return unused;
}

int main(void)
{
	pthread_t threads[THREADS];
	pthread_attr_t small;
	CHECK(pthread_attr_init(&small) == 0);
	CHECK(pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN) == 0);
	CHECK(pthread_barrier_init(&all_alive, NULL, THREADS) == 0);
	for (int i = 0; i < THREADS; i++)
		CHECK(pthread_create(&threads[i], &small, thread_main, NULL) == 0);
	for (int i = 0; i < THREADS; i++)
		CHECK(pthread_join(threads[i], NULL) == 0);
	CHECK(total == 40000);
	puts("200 threads finished");
	return 0;
}

// Cancels threads that are blocked under six traced frames, each with a cleanup handler. The forced
// unwind starts inside the C library; a replaced return address makes it skip handlers silently.
//
// flags: -pthread -fexceptions
// calls: worker=10 hold=60 cleanup=60 block=10
#include "hazard.h"
#include <pthread.h>
#include <semaphore.h>

static sem_t ready;
static long order;

TRACED void cleanup(void *level)
{
	order = order * 10 + (long)level;
	BARRIER();
}

TRACED void block(void)
{
	sem_post(&ready);
	for (;;)
		pause();
}

TRACED void hold(long level)
{
	pthread_cleanup_push(cleanup, (void *)level);
	if (level > 1)
		hold(level - 1);
	else
		block();
	pthread_cleanup_pop(0);
	BARRIER();
}

TRACED void *worker(void *arg)
{
	hold(6);
	return arg;
}

int main(void)
{
	sem_init(&ready, 0, 0);
	for (int i = 0; i < 10; i++) {
		pthread_t thread;
		void *result;
		order = 0;
		CHECK(pthread_create(&thread, NULL, worker, NULL) == 0);
		while (sem_wait(&ready) != 0)
			continue;
		usleep(1000);
		CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
		CHECK(result == PTHREAD_CANCELED && order == 123456);
	}
	printf("cleanup order %ld\n", order);
}

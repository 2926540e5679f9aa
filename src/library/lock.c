#include "library/lock.h"

#include <pthread.h>

#include "library/readers.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void acquire(void)
{
	pthread_mutex_lock(&mutex);
}

static void release(void)
{
	pthread_mutex_unlock(&mutex);
}

static void release_in_child(void)
{
	readers_forget_others();
	release();
}

static void prepare_for_forks(void)
{
	pthread_atfork(acquire, release, release_in_child);
}

int library_lock(void)
{
	pthread_once(&once, prepare_for_forks);
	acquire();
	return 0;
}

void library_unlock(const int *unused)
{
	(void)unused;
	release();
}

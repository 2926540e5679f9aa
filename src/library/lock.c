#include "library/lock.h"

#include <pthread.h>

#include "library/readers.h"
#include "patch/lock.h"

struct tap_owner library_owner = { .magic = TAP_OWNER_MAGIC };

static pthread_once_t once = PTHREAD_ONCE_INIT;

static void acquire(void)
{
	lock_take(&library_owner.lock);
}

static void release(void)
{
	lock_release(&library_owner.lock);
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

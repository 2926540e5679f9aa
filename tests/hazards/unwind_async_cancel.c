// Cancels 300 threads asynchronously while they spin in traced calls, so the forced unwind starts
// at any instruction. Exposes probes that cannot be unwound, which skips the cleanup or aborts.
//
// flags: -pthread -fexceptions
// calls: victim=300 spin=300 clean_up=300
#include "hazard.h"
#include <pthread.h>
#include <semaphore.h>

static sem_t spinning;
static int cleaned;

TRACED long leaf(long x)
{
	OPAQUE(x);
	return x + 1;
}

TRACED long middle(long x)
{
	return leaf(x) + leaf(x + 1) - x;
}

TRACED void spin(void)
{
	sem_post(&spinning);
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
	for (long x = 0;;)
		x = middle(x) & 0xff;
}

TRACED void clean_up(void *count)
{
	BARRIER();
	++*(int *)count;
}

TRACED void *victim(void *count)
{
	void (*volatile may_unwind)(void) = spin;

	pthread_cleanup_push(clean_up, count);
	may_unwind();
	pthread_cleanup_pop(0);
	return NULL;
}

int main(void)
{
	CHECK(sem_init(&spinning, 0, 0) == 0);
	for (int i = 0; i < 300; i++) {
		pthread_t thread;
		void *result;

		CHECK(pthread_create(&thread, NULL, victim, &cleaned) == 0);
		while (sem_wait(&spinning))
			;
		usleep(50 + i);
		CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
		CHECK(result == PTHREAD_CANCELED && cleaned == i + 1);
	}
	puts("300 threads cleaned up");
}

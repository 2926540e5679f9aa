// Threads that name themselves after their first call, and end at once.
// flags: -pthread
#define _GNU_SOURCE
#include <pthread.h>
#include <sys/prctl.h>

#include "hazard.h"

TRACED void *work(void *name)
{
	CHECK(pthread_setname_np(pthread_self(), name) == 0);
	return NULL;
}

int main(void)
{
	char *names[] = { "a-long-name", "short" };
	pthread_t thread;

	for (int i = 0; i < 2; i++)
		CHECK(pthread_create(&thread, NULL, work, names[i]) == 0 &&
		      pthread_join(thread, NULL) == 0);
	CHECK(prctl(PR_SET_NAME, "more-than-fifteen-bytes") == 0 && prctl(PR_SET_NAME, 8L) == -1);
	return 0;
}

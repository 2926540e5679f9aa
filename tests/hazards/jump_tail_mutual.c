// Two functions tail-call each other a million times on a 256 KiB stack. Each jump is an entry, yet
// the stack must not grow and the one real return must reach the original caller.
//
// flags: -pthread
// calls: ping=500001 pong=500000 worker=1
#include "hazard.h"
#include <pthread.h>

long pong(long left, long sum);

TRACED long ping(long left, long sum)
{
	OPAQUE(sum);
	if (left == 0)
		return sum;
	return pong(left - 1, sum + 1);
}

TRACED long pong(long left, long sum)
{
	OPAQUE(sum);
	if (left == 0)
		return -sum;
	return ping(left - 1, sum + 2);
}

TRACED void *worker(void *result)
{
	*(long *)result = ping(1000000, 0);
	return NULL;
}

int main(void)
{
	pthread_attr_t attr;
	pthread_t thread;
	long result = 0;
	pthread_attr_init(&attr);
	CHECK(pthread_attr_setstacksize(&attr, 256 * 1024) == 0);
	CHECK(pthread_create(&thread, &attr, worker, &result) == 0);
	CHECK(pthread_join(thread, NULL) == 0);
	CHECK(result == 1500000);
	printf("sum %ld\n", result);
}

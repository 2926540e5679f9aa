// Recurses 200000 frames deep, twice, on a stack that allows about 80 bytes a frame. Exposes a
// fixed limit on open calls, and tracers that leave a large frame of their own under every call.
//
// flags: -pthread
// calls: climb=400000 summit=2
#include "hazard.h"
#include <pthread.h>

enum {
	DEPTH = 200000
};

TRACED long summit(long x)
{
	OPAQUE(x);
	return x - 1;
}

TRACED long climb(long left)
{
	long below = left > 1 ? climb(left - 1) : summit(left);
	OPAQUE(below);
	return below + left;
}

static void *worker(void *arg)
{
	for (int i = 0; i < 2; i++)
		CHECK(climb(DEPTH) == (long)DEPTH * (DEPTH + 1) / 2);
	return arg;
}

int main(void)
{
	pthread_attr_t attr;
	pthread_t thread;
	pthread_attr_init(&attr);
	CHECK(pthread_attr_setstacksize(&attr, 16 << 20) == 0);
	CHECK(pthread_create(&thread, &attr, worker, NULL) == 0);
	CHECK(pthread_join(thread, NULL) == 0);
	printf("depth %d reached twice\n", DEPTH);
}

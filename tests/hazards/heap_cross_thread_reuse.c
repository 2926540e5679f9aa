// Four threads on one arena free and realloc one another's blocks, so an address changes owner
// at once. Exposes a free or realloc that is ordered after the next allocation of that address.
// flags: -pthread
// allocs: make_block=80000 make_leak=8
// leaks: make_block=0 grow=0 make_leak=8
#include "hazard.h"
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

// Too large for the per-thread cache: a freed block goes straight back to the shared arena.
enum {
	SIZE = 1200,
	THREADS = 4,
	MARK = 0x5eed
};
static int *_Atomic mailbox;
static void *volatile leaked;

static int *marked(int *block)
{
	CHECK(block);
	*block = MARK;
	return block;
}

TRACED int *make_block(void)
{
	return marked(malloc(SIZE));
}
TRACED void make_leak(void)
{
	leaked = marked(malloc(SIZE));
}

TRACED int *grow(int *block)
{
	block = realloc(block, 3 * SIZE);
	CHECK(block && *block == MARK);
	return block;
}

static void *worker(void *unused)
{
	for (int i = 0; i < 20000; i++) {
		int *theirs = atomic_exchange(&mailbox, make_block());
		free(theirs && i % 2 ? grow(theirs) : theirs);
		if (i % 10000 == 5000)
			make_leak();
	}
	return unused;
}

int main(void)
{
	pthread_t threads[THREADS];
	mallopt(M_ARENA_MAX, 1);
	for (int i = 0; i < THREADS; i++)
		CHECK(pthread_create(&threads[i], NULL, worker, NULL) == 0);
	for (int i = 0; i < THREADS; i++)
		CHECK(pthread_join(threads[i], NULL) == 0);
	free(mailbox);
	puts("80000 blocks changed hands");
	return 0;
}

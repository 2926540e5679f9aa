// Runs 2000 short-lived C11 threads, four at a time, on recycled stacks and thread descriptors.
// Exposes per-thread buffers that are never reclaimed, or are reused before they are drained.
//
// flags: -pthread
// calls: thread_main=2000 leaf=20000
#include "hazard.h"
#include <stdatomic.h>
#include <stdio.h>
#include <threads.h>

static atomic_long leaves;

TRACED void leaf(void)
{
	leaves++;
}

TRACED int thread_main(void *slot)
{
	for (int i = 0; i < 10; i++)
		leaf();
	return *(int *)slot;
}

int main(void)
{
	int slots[] = { 0, 1, 2, 3 };
	for (int batch = 0; batch < 500; batch++) {
		thrd_t threads[4];
		for (int i = 0; i < 4; i++)
			CHECK(thrd_create(&threads[i], thread_main, &slots[i]) == thrd_success);
		for (int i = 0; i < 4; i++) {
			int result;
			CHECK(thrd_join(threads[i], &result) == thrd_success && result == i);
		}
	}
	CHECK(leaves == 20000);
	puts("2000 threads finished");
	return 0;
}

/*
 * hoarder.c: allocations whose figures are known. With N rounds, churn() makes 10 N blocks of 40
 * bytes, one at a time; hoard() holds N of 1000 bytes at once; and forget() leaks 3 of 100.
 */
#include <stdlib.h>

#include "hazard.h"

enum {
	MAX_ROUNDS = 1000
};

static void *volatile blocks[MAX_ROUNDS];

static inline __attribute__((always_inline)) void fill(int place, size_t size)
{
	blocks[place] = malloc(size);
}

TRACED void churn(int count)
{
	for (int i = 0; i < count; i++) {
		blocks[0] = malloc(40);
		free(blocks[0]);
	}
}

TRACED void hoard(int count)
{
	for (int i = 0; i < count; i++)
		fill(i, 1000);
	for (int i = 0; i < count; i++)
		free(blocks[i]);
}

TRACED void forget(void)
{
	for (int i = 0; i < 3; i++)
		blocks[i] = malloc(100);
}

int main(int argc, char **argv)
{
	int rounds = argc > 1 ? atoi(argv[1]) % MAX_ROUNDS : 0;

	churn(10 * rounds);
	hoard(rounds);
	forget();
	return 0;
}

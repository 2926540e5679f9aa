// Allocates on CPU 0. Frees 30 blocks there, and 70 on CPU 1.
#define _GNU_SOURCE
#include <sched.h>
#include <stdlib.h>

static void *volatile blocks[100];

static void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		abort();
}

int main(void)
{
	move_to(0);
	for (int i = 0; i < 100; i++)
		blocks[i] = malloc(24);
	for (int i = 0; i < 100; i++) {
		move_to(i >= 30);
		free(blocks[i]);
	}
	return 0;
}

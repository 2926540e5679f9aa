/*
 * sparse_calls.c - calls an empty function N times, MICROSECONDS of sleep apart, and prints the
 * mean time of the middle 80% of the calls, in ns, the reading of the clock included.
 *
 * usage: sparse_calls N MICROSECONDS
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* The two instructions leave room for a patch. */
__attribute__((noinline)) void empty(void)
{
	__asm__ volatile("not %%rax\n not %%rax" ::: "memory");
}

static long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

static int compare(const void *a, const void *b)
{
	return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;

	long count = atol(argv[1]), pause = atol(argv[2]), tenth = count / 10, sum = 0;
	long *times = calloc(count, sizeof(*times));

	for (long i = 0; i < count; i++) {
		if (pause)
			usleep(pause);
		now_ns(); /* Only the call is to be cold. */

		long start = now_ns();
		empty();
		times[i] = now_ns() - start;
	}
	qsort(times, count, sizeof(*times), compare);
	for (long i = tenth; i < count - tenth; i++)
		sum += times[i];
	printf("%f\n", (double)sum / (count - 2 * tenth));
}

/*
 * clock_reads.c - reads the time stamp counter twice, N times: the least that timing N calls takes.
 *
 * usage: clock_reads N
 */
#include <stdlib.h>

int main(int argc, char **argv)
{
	for (long reads = argc > 1 ? 2 * atol(argv[1]) : 0; reads > 0; reads--)
		__asm__ volatile("rdtsc" ::: "rax", "rdx");
	return 0;
}

/* Makes COUNT of the cheapest system call, and prints the ns that each took. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

int main(int argc, char **argv)
{
	long count = argc > 1 ? atol(argv[1]) : 1;
	double start = now_ns();

	for (long i = 0; i < count; i++)
		syscall(SYS_getppid);
	fprintf(stderr, "ns %.1f\n", (now_ns() - start) / count);
	return 0;
}

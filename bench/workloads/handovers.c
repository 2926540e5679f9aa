/* handovers.c - two threads on one CPU hand a byte to and fro, for N context switches. */
// flags: -pthread -D_GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

static int there[2], back[2];

static void *echo(void *unused)
{
	char byte;

	while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
		continue;
	return unused;
}

int main(int argc, char **argv)
{
	long switches = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	cpu_set_t one;
	pthread_t partner;
	char byte = 0;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	if (sched_setaffinity(0, sizeof(one), &one) || pipe(there) || pipe(back) ||
	    pthread_create(&partner, NULL, echo, NULL))
		return EXIT_FAILURE;
	for (; switches > 0; switches -= 2)
		if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
			return EXIT_FAILURE;
	return EXIT_SUCCESS;
}

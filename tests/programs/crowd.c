// usage: crowd (threads|forks|execs) N
// Makes N threads that are all alive at once, or N short-lived processes. Each calls work() 100
// times.
//
// flags: -pthread
#include "hazard.h"
#include <pthread.h>
#include <string.h>

static pthread_barrier_t all_alive;

TRACED void work(void)
{
	BARRIER();
}

TRACED void half_share(void)
{
	for (int i = 0; i < 50; i++)
		work();
}

TRACED void *member(void *barrier)
{
	half_share();
	if (barrier)
		pthread_barrier_wait(barrier);
	half_share();
	return NULL;
}

static void run_threads(int count)
{
	pthread_t threads[count];
	pthread_attr_t small;

	CHECK(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, 64 << 10) == 0);
	CHECK(pthread_barrier_init(&all_alive, NULL, count) == 0);
	for (int i = 0; i < count; i++)
		CHECK(pthread_create(&threads[i], &small, member, &all_alive) == 0);
	for (int i = 0; i < count; i++)
		CHECK(pthread_join(threads[i], NULL) == 0);
}

static void run_process(const char *program)
{
	pid_t pid = fork();

	if (pid == 0 && program)
		_exit(execl(program, program, NULL));
	if (pid == 0)
		_exit(member(NULL) != NULL);
	REAP(pid);
}

int main(int argc, char **argv)
{
	if (argc < 3)
		member(NULL);
	else if (!strcmp(argv[1], "threads"))
		run_threads(atoi(argv[2]));
	else
		for (int i = atoi(argv[2]); i > 0; i--)
			run_process(!strcmp(argv[1], "execs") ? argv[0] : NULL);
}

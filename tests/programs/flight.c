// Gives a flight recorder cause. It prints "pid PID", obeys the lines of its input, and answers
// each with "done 0". Two of its threads sit in open calls all the while.
//
// flags: -pthread
#include <probewire/probewire.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "hazard.h"

enum {
	SLOW_US = 300 * 1000,
	SWAPPED_BLOCKS = 16,
};

PWIRE_TRACEPOINT(flight, request, (long, steps));

static sem_t arrived;
static void *_Atomic swapped[SWAPPED_BLOCKS];
static _Atomic int is_busy;

TRACED long step(long number)
{
	OPAQUE(number);
	return number + 1;
}

TRACED void work(long steps)
{
	for (long i = 0; i < steps;)
		i = step(i);
}

TRACED void stall(void)
{
	usleep(SLOW_US);
	BARRIER();
}

TRACED long handle(long steps, int is_slow)
{
	void *block = malloc(1000 + steps);

	OPAQUE(block);
	pwire_trace(flight, request, steps);
	work(steps);
	if (is_slow)
		stall();
	free(block);
	return steps;
}

TRACED void park(void)
{
	sem_post(&arrived);
	for (;;)
		pause();
}

TRACED void *idle(void *unused)
{
	park();
	return unused;
}

TRACED void *brief(void *unused)
{
	work(3);
	return unused;
}

/* Frees what other threads have allocated, so addresses pass from thread to thread. */
TRACED void *busy(void *unused)
{
	for (unsigned i = 0; is_busy; i++) {
		free(__atomic_exchange_n((void **)&swapped[i % SWAPPED_BLOCKS], malloc(64),
		                         __ATOMIC_SEQ_CST));
		work(10);
	}
	return unused;
}

TRACED void doomed(int signal)
{
	raise(signal);
	BARRIER();
}

TRACED void descend(long depth, long steps)
{
	if (depth)
		descend(depth - 1, steps);
	else
		handle(steps, 1);
	BARRIER();
}

static void run_threads(long count)
{
	for (pthread_t thread; count--; pthread_join(thread, NULL))
		pthread_create(&thread, NULL, brief, NULL);
}

static void run_child(int signal, int by_waitid)
{
	pid_t child = fork();
	siginfo_t info;

	if (child == 0) {
		doomed(signal);
		_exit(0);
	}
	if (by_waitid)
		waitid(P_PID, child, &info, WEXITED);
	else
		wait(NULL);
}

static void set_busy(int on)
{
	static pthread_t threads[2];

	is_busy = on;
	for (int i = 0; i < 2; i++)
		if (on)
			pthread_create(&threads[i], NULL, busy, NULL);
		else
			pthread_join(threads[i], NULL);
}

TRACED int obey(const char *verb, long number)
{
	if (strcmp(verb, "fast") == 0)
		while (number--)
			handle(3, 0);
	else if (strcmp(verb, "slow") == 0)
		handle(number, 1);
	else if (strcmp(verb, "deep") == 0)
		descend(number, 200000);
	else if (strcmp(verb, "threads") == 0)
		run_threads(number);
	else if (strcmp(verb, "children") == 0)
		while (number--)
			run_child(0, 0);
	else if (strcmp(verb, "child") == 0 || strcmp(verb, "waitid") == 0)
		run_child(number, *verb == 'w');
	else if (strcmp(verb, "busy") == 0)
		set_busy(number);
	else if (strcmp(verb, "die") == 0)
		doomed(number);
	else if (strcmp(verb, "ask") == 0)
		return -pwire_snapshot();
	return 0;
}

int main(void)
{
	char verb[16];
	long number;

	setlinebuf(stdout);
	sem_init(&arrived, 0, 0);
	for (int i = 0; i < 2; i++) {
		pthread_create(&(pthread_t){ 0 }, NULL, idle, NULL);
		sem_wait(&arrived);
	}
	printf("pid %d\n", getpid());
	while (scanf("%15s %ld", verb, &number) == 2)
		printf("done %d\n", obey(verb, number));
}

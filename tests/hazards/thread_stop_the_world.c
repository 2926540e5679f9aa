// Stops a task that shares its memory at arbitrary moments, as a leak checker or a collector does,
// and meanwhile makes calls from new places. Exposes any lock that the stopped task can be holding.
//
// calls: mutate=4096 inspect=256
#define _GNU_SOURCE
#include "hazard.h"
#include <sched.h>
#include <signal.h>

#define TIMES_4(code) code code code code
#define TIMES_16(code) TIMES_4(TIMES_4(code))
#define TIMES_256(code) TIMES_16(TIMES_16(code))

static _Alignas(16) char stack[256 << 10];
static volatile int started, finished;

TRACED void mutate(void)
{
	BARRIER();
}

TRACED void inspect(void)
{
	BARRIER();
}

static int mutator(void *unused)
{
	started = 1;
	TIMES_16(TIMES_256(mutate();))
	while (!finished)
		sched_yield();
	return unused != NULL;
}

TRACED void stop(pid_t task)
{
	int status;

	CHECK(kill(task, SIGSTOP) == 0 && waitpid(task, &status, WUNTRACED) == task);
}

int main(void)
{
	pid_t task = clone(mutator, stack + sizeof(stack), CLONE_VM | SIGCHLD, NULL);

	CHECK(task > 0);
	while (!started)
		sched_yield();
	TIMES_256(stop(task); inspect(); kill(task, SIGCONT); usleep(1);)
	finished = 1;
	REAP(task);
	puts("256 pauses");
}

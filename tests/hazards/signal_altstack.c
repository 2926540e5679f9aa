// Handles signals on an alternate stack placed first below and then above the thread's own stack. A
// tracer that discards records by comparing stack pointers takes live frames for dead ones.
//
// flags: -pthread
// calls: worker=1 descend=800 on_signal=200 in_handler=200
#include "hazard.h"
#include <pthread.h>
#include <signal.h>

enum {
	PART = 256 * 1024
};

static char arena[3][PART] __attribute__((aligned(4096)));
static char *volatile handler_stack;
static volatile int handled;

TRACED void in_handler(void)
{
	char *here = __builtin_frame_address(0);
	CHECK(here > handler_stack && here < handler_stack + PART);
	handled++;
}

TRACED void on_signal(int sig)
{
	CHECK(sig == SIGUSR1);
	in_handler();
	BARRIER();
}

TRACED int descend(int depth)
{
	int below = depth > 1 ? descend(depth - 1) : raise(SIGUSR1);
	OPAQUE(below);
	return below + depth;
}

TRACED void *worker(void *arg)
{
	for (int i = 0; i < 200; i++) {
		stack_t alternate = { .ss_sp = arena[i < 100 ? 0 : 2], .ss_size = PART };
		handler_stack = alternate.ss_sp;
		CHECK(sigaltstack(&alternate, NULL) == 0);
		CHECK(descend(4) == 10 && handled == i + 1);
	}
	return arg;
}

int main(void)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_ONSTACK };
	pthread_attr_t attr;
	pthread_t thread;
	CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
	pthread_attr_init(&attr);
	CHECK(pthread_attr_setstack(&attr, arena[1], PART) == 0);
	CHECK(pthread_create(&thread, &attr, worker, NULL) == 0);
	CHECK(pthread_join(thread, NULL) == 0);
	printf("%d signals handled\n", handled);
}

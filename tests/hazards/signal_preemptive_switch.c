// A timer handler switches between two green threads, which are thus suspended at any instruction
// and resumed much later. Exposes probes that assume that a handler ends before they go on.
//
// calls: on_tick=2000 green_thread=2
#include "storm.h"
#include <ucontext.h>

static ucontext_t contexts[2];
static int running;

TRACED void on_tick(int sig)
{
	CHECK(sig == SIGALRM);
	storm_continue();
	running = !running;
	CHECK(swapcontext(&contexts[!running], &contexts[running]) == 0);
}

TRACED long add(long a, long b)
{
	OPAQUE(a);
	return a + b;
}

TRACED long triple(long x)
{
	return add(add(x, x), x);
}

/* An even number of switches ends on the first thread. */
TRACED void green_thread(void)
{
	if (running == 0)
		storm_start(on_tick, 2000);
	for (long i = 0; storm_signals_left; i++)
		CHECK(triple(i) == 3 * i);
}

static void start_second(void)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	green_thread();
}

int main(void)
{
	static char stack[256 << 10];

	CHECK(getcontext(&contexts[1]) == 0);
	contexts[1].uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	sigaddset(&contexts[1].uc_sigmask, SIGALRM); /* until the switch is over */
	makecontext(&contexts[1], start_second, 0);
	green_thread();
	puts("2000 preemptions");
}

// Two coroutines share one stack, which is copied away at each yield and back at each resume. The
// same slot holds different return addresses in turn, so records keyed by stack address collide.
//
// calls: body=2 by_adding=200 by_doubling=200 yield=400 resume=402
#include "hazard.h"
#include <string.h>
#include <ucontext.h>

enum {
	STACK = 64 * 1024,
	ROUNDS = 200
};

static char shared_stack[STACK] __attribute__((aligned(16)));
static char saved[2][STACK];
static ucontext_t scheduler, contexts[2];
static long sums[2];

TRACED long yield(int id, long value)
{
	CHECK(swapcontext(&contexts[id], &scheduler) == 0);
	OPAQUE(value);
	return value;
}

TRACED long by_adding(long x)
{
	return yield(0, x) + 1000;
}
TRACED long by_doubling(long x)
{
	return yield(1, x) * 2;
}

TRACED void body(int id)
{
	for (long i = 0; i < ROUNDS; i++)
		sums[id] += id ? by_doubling(i) : by_adding(i);
}

TRACED void resume(int id)
{
	memcpy(shared_stack, saved[id], STACK);
	CHECK(swapcontext(&scheduler, &contexts[id]) == 0);
	memcpy(saved[id], shared_stack, STACK);
	memset(shared_stack, 0xa5, STACK);
}

TRACED void create(int id)
{
	CHECK(getcontext(&contexts[id]) == 0);
	contexts[id].uc_stack = (stack_t){ .ss_sp = shared_stack, .ss_size = STACK };
	contexts[id].uc_link = &scheduler;
	makecontext(&contexts[id], (void (*)(void))body, 1, id);
	memcpy(saved[id], shared_stack, STACK);
}

int main(void)
{
	create(0);
	create(1);
	for (int round = 0; round <= ROUNDS; round++) {
		resume(0);
		resume(1);
	}
	CHECK(sums[0] == 219900 && sums[1] == 39800);
	printf("%ld %ld\n", sums[0], sums[1]);
}

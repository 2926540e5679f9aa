// Four ucontext coroutines yield from different depths and are resumed in a changing order. Returns
// are not last-in first-out per thread, which breaks a single shadow stack of return addresses.
//
// calls: body=4 nest=1000 yield=400 resume=404
#include "hazard.h"
#include <ucontext.h>

enum {
	COUNT = 4,
	ROUNDS = 100,
	STACK = 128 * 1024
};

static ucontext_t scheduler, contexts[COUNT];
static long sums[COUNT];
static int finished;

TRACED void yield(int id)
{
	CHECK(swapcontext(&contexts[id], &scheduler) == 0);
}
TRACED void resume(int id)
{
	CHECK(swapcontext(&scheduler, &contexts[id]) == 0);
}

TRACED long nest(int id, int depth)
{
	long below = 0;
	if (depth > 0)
		below = nest(id, depth - 1);
	else
		yield(id);
	OPAQUE(below);
	return below + id + 1;
}

TRACED void body(int id)
{
	for (int i = 0; i < ROUNDS; i++)
		sums[id] += nest(id, id);
	finished++;
}

TRACED void create(int id)
{
	CHECK(getcontext(&contexts[id]) == 0);
	contexts[id].uc_stack = (stack_t){ .ss_sp = malloc(STACK), .ss_size = STACK };
	contexts[id].uc_link = &scheduler;
	makecontext(&contexts[id], (void (*)(void))body, 1, id);
}

int main(void)
{
	for (int id = 0; id < COUNT; id++)
		create(id);
	for (int round = 0; round <= ROUNDS; round++)
		for (int i = 0; i < COUNT; i++)
			resume((i ^ round) % COUNT);
	CHECK(finished == COUNT);
	for (int id = 0; id < COUNT; id++) {
		CHECK(sums[id] == ROUNDS * (id + 1) * (id + 1));
		printf("coroutine %d: %ld\n", id, sums[id]);
	}
}

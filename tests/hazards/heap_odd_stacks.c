// Allocates under deep recursion, variable-sized frames, a signal frame and a coroutine's stack.
// Exposes an unwinder that faults or gives up there, and a stack cache that confuses callers.
//
// calls: recurse=5050 make_leaf=500
// allocs: make_leaf=500 variable_frame=100 on_signal=100 coroutine=100
// leaks: make_leaf=0 variable_frame=0 on_signal=0 coroutine=0
#define _GNU_SOURCE
#include "hazard.h"
#include <alloca.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

static ucontext_t scheduler, task;
static char task_stack[128 * 1024];
static void *volatile block;
static volatile int blocks, returns;

#define CYCLE(size)                                                                                \
	do {                                                                                       \
		block = malloc(size);                                                              \
		CHECK(block);                                                                      \
		free(block);                                                                       \
		blocks++;                                                                          \
	} while (0)

TRACED void make_leaf(void)
{
	CYCLE(16);
}

TRACED void recurse(int depth)
{
	if (depth > 1)
		recurse(depth - 1);
	else
		make_leaf();
	returns++;
}

TRACED void variable_frame(int size)
{
	volatile char array[size];
	volatile char *extra = alloca(3 * size);
	array[size - 1] = extra[0] = 7;
	CYCLE(32);
	make_leaf();
	CHECK(array[size - 1] == 7 && extra[0] == 7);
}

// Runs only from raise, so it never interrupts the allocator.
TRACED void on_signal(int number)
{
	make_leaf();
	CYCLE(number);
}

TRACED void coroutine(void)
{
	for (;;) {
		CYCLE(64);
		make_leaf();
		CHECK(swapcontext(&task, &scheduler) == 0);
	}
}

int main(void)
{
	CHECK(signal(SIGUSR1, on_signal) != SIG_ERR && getcontext(&task) == 0);
	task.uc_stack = (stack_t){ .ss_sp = task_stack, .ss_size = sizeof task_stack };
	makecontext(&task, coroutine, 0);
	for (int i = 1; i <= 100; i++) {
		make_leaf();
		recurse(i);
		variable_frame(41 * i);
		CHECK(raise(SIGUSR1) == 0);
		CHECK(swapcontext(&scheduler, &task) == 0);
	}
	CHECK(blocks == 800 && returns == 5050);
	puts("800 blocks from five kinds of stack");
	return 0;
}

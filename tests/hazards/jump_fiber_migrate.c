// A fiber with a hand-written stack switch is resumed by a new thread each time, so its functions
// return on another thread after the entering one has exited. Per-thread return records are gone.
//
// flags: -pthread
// calls: fiber_main=1 step=40 suspend=40 carrier=41 switch_stack=82
// may-skip: switch_stack
#include "hazard.h"
#include <pthread.h>

void switch_stack(void **save, void *load);
// clang-format off
__asm__(ASM_BEGIN(switch_stack)
	".irp reg, rbp, rbx, r12, r13, r14, r15\n push %\\reg\n .cfi_adjust_cfa_offset 8\n .endr\n"
	"mov %rsp, (%rdi)\n"
	"mov %rsi, %rsp\n"
	".irp reg, r15, r14, r13, r12, rbx, rbp\n pop %\\reg\n .cfi_adjust_cfa_offset -8\n .endr\n"
	"ret\n"
	ASM_END(switch_stack));
// clang-format on

static void *stack[16384] __attribute__((aligned(16)));
static void *fiber_sp, *carrier_sp;
static volatile long carrier_id, total;

TRACED void suspend(void)
{
	switch_stack(&fiber_sp, carrier_sp);
	BARRIER();
}

TRACED long step(void)
{
	long before = carrier_id;
	suspend();
	CHECK(carrier_id == before + 1);
	return carrier_id;
}

TRACED void fiber_main(void)
{
	long sum = 0;
	for (int i = 0; i < 40; i++)
		sum += step();
	total = sum;
	switch_stack(&fiber_sp, carrier_sp);
	CHECK(!"a finished fiber was resumed");
}

TRACED void *carrier(void *id)
{
	carrier_id = (long)id;
	switch_stack(&carrier_sp, fiber_sp);
	return id;
}

int main(void)
{
	void **top = stack + 16384 - 4;
	top[0] = (void *)fiber_main;
	fiber_sp = top - 6;
	for (long id = 0; id <= 40; id++) {
		pthread_t thread;
		void *result;
		CHECK(pthread_create(&thread, NULL, carrier, (void *)id) == 0);
		CHECK(pthread_join(thread, &result) == 0 && result == (void *)id);
	}
	CHECK(total == 820);
	printf("total %ld\n", total);
}

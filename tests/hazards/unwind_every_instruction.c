// Sets the trap flag, and takes a backtrace after each instruction of some traced calls. Exposes
// any instruction with no way to the real callers, and a probe that cannot be single-stepped.
//
// calls: stepped=3 leaf=6 jumps_to_leaf=3
#include "hazard.h"
#include <execinfo.h>
#include <signal.h>
#include <string.h>

static void *volatile into_main;
static volatile long steps;

static void on_step(int sig)
{
	void *frames[32];
	int count = backtrace(frames, 32), found = 0;

	for (int i = 0; i < count; i++)
		found |= frames[i] == into_main;
	CHECK(sig == SIGTRAP && found);
	steps++;
}

TRACED long leaf(long x)
{
	OPAQUE(x);
	return x + 1;
}

TRACED long jumps_to_leaf(long x)
{
	OPAQUE(x);
	return leaf(x);
}

TRACED long stepped(long x, const char *text)
{
	OPAQUE(text);
	return leaf(x) + jumps_to_leaf(x) + (long)strlen(text);
}

void flip_trap_flag(void);
__asm__(ASM_BEGIN(flip_trap_flag) "pushf\n .cfi_adjust_cfa_offset 8\n xorw $0x100, (%rsp)\n"
                                  "popf\n .cfi_adjust_cfa_offset -8\n ret\n" ASM_END(
					  flip_trap_flag));

TRACED void step_through(void)
{
	into_main = __builtin_return_address(0);
	for (long i = 0; i < 3; i++) {
		flip_trap_flag();
		CHECK(stepped(i, "text") == 2 * i + 6);
		flip_trap_flag();
	}
}

int main(void)
{
	void *frame;

	backtrace(&frame, 1); /* Loads the unwinder, which a handler must not do. */
	signal(SIGTRAP, on_step);
	step_through();
	CHECK(steps > 30);
	puts("every step led to main");
}

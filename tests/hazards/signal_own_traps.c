// Handles its own SIGTRAP, SIGILL and SIGSEGV, raised by the first instruction of a function, and
// checks the reported address. Exposes tracers that take these signals or move a faulting
// instruction.
//
// calls: on_trap=300 recovered=300 breaks=100 illegal=100 loads=100
// may-skip: breaks illegal loads
#define _GNU_SOURCE
#include "hazard.h"
#include <signal.h>
#include <ucontext.h>

long breaks(void), illegal(void), loads(const long *from);
// clang-format off
__asm__(ASM_BEGIN(breaks) "int3\n add $1000, %rax\n ret\n" ASM_END(breaks)
	ASM_BEGIN(illegal) "ud2\n add $2000, %rax\n ret\n" ASM_END(illegal)
	ASM_BEGIN(loads) "mov (%rdi), %rax\n add $3000, %rax\n ret\n" ASM_END(loads));
// clang-format on

TRACED long recovered(long sig)
{
	OPAQUE(sig);
	return sig;
}

static int inside(greg_t pc, void *function)
{
	return (unsigned long)(pc - (greg_t)function) < 16;
}

TRACED void on_trap(int sig, siginfo_t *info, void *context)
{
	greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;
	if (sig == SIGTRAP) {
		CHECK(inside(regs[REG_RIP], breaks));
	} else if (sig == SIGILL) {
		CHECK(inside(regs[REG_RIP], illegal));
		regs[REG_RIP] += 2;
	} else {
		CHECK(inside(regs[REG_RIP], loads) && info->si_addr == (void *)8);
		regs[REG_RIP] += 3;
	}
	regs[REG_RAX] = recovered(sig);
}

int main(void)
{
	struct sigaction action = { .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO };
	CHECK(sigaction(SIGTRAP, &action, NULL) == 0);
	CHECK(sigaction(SIGILL, &action, NULL) == 0);
	CHECK(sigaction(SIGSEGV, &action, NULL) == 0);
	for (int i = 0; i < 100; i++) {
		CHECK(breaks() == 1000 + SIGTRAP);
		CHECK(illegal() == 2000 + SIGILL);
		CHECK(loads((const long *)8) == 3000 + SIGSEGV);
	}
	puts("300 traps recovered");
}

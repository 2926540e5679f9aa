// Makes many calls with every signal blocked, then checks the mask and the pending set. A tracer
// that relies on breakpoints or on a guard page behind its buffer is killed here.
//
// calls: work=300000 tiny=300000 on_signal=1
// may-skip: tiny
#include "hazard.h"
#include <signal.h>

int tiny(int x);
// clang-format off
__asm__(ASM_BEGIN(tiny) "mov %edi, %eax\n ret\n" ASM_END(tiny));
// clang-format on

static volatile sig_atomic_t delivered;

TRACED void on_signal(int sig)
{
	delivered = sig;
}
TRACED int work(int x)
{
	return tiny(x) + 1;
}

int main(void)
{
	struct sigaction action = { .sa_handler = on_signal };
	sigset_t all, original, before, after, pending;
	CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
	sigfillset(&all);
	CHECK(sigprocmask(SIG_SETMASK, &all, &original) == 0);
	CHECK(sigprocmask(SIG_BLOCK, NULL, &before) == 0);
	CHECK(sigismember(&before, SIGTRAP) && sigismember(&before, SIGSEGV));
	raise(SIGUSR1);
	for (int i = 0; i < 300000; i++)
		CHECK(work(i) == i + 1);
	CHECK(sigprocmask(SIG_BLOCK, NULL, &after) == 0 && sigpending(&pending) == 0);
	for (int sig = 1; sig <= SIGRTMAX; sig++) {
		CHECK(sigismember(&before, sig) == sigismember(&after, sig));
		if (sig != SIGPROF) /* a -pg build has a profiling timer */
			CHECK(sigismember(&pending, sig) == (sig == SIGUSR1));
	}
	CHECK(!delivered);
	CHECK(sigprocmask(SIG_SETMASK, &original, NULL) == 0);
	CHECK(delivered == SIGUSR1);
	puts("mask kept, one signal delivered late");
}

// Reads back the handlers that it set, chains to an earlier one, and relies on one-shot handlers.
// Exposes a tracer whose wrapper around handlers shows, or outlives what it wraps.
//
// calls: first=3 chaining=1 detailed=1
#include "hazard.h"
#include <signal.h>

static struct sigaction earlier;
static volatile int seen;

TRACED void first(int sig)
{
	BARRIER();
	seen += sig;
}

TRACED void chaining(int sig)
{
	earlier.sa_handler(sig);
	BARRIER();
}

TRACED void detailed(int sig, siginfo_t *info, void *context)
{
	CHECK(context && info->si_signo == sig);
	seen = info->si_value.sival_int;
}

static struct sigaction current(int sig)
{
	struct sigaction action;

	CHECK(sigaction(sig, NULL, &action) == 0);
	return action;
}

int main(void)
{
	struct sigaction action = { .sa_handler = first };

	CHECK(sigaction(SIGSEGV, &action, NULL) == 0 && raise(SIGSEGV) == 0);
	CHECK(current(SIGSEGV).sa_handler == first && !(current(SIGSEGV).sa_flags & SA_SIGINFO));

	action.sa_handler = chaining;
	CHECK(sigaction(SIGSEGV, &action, &earlier) == 0 && raise(SIGSEGV) == 0);
	CHECK(seen == 2 * SIGSEGV && signal(SIGSEGV, SIG_DFL) == chaining);

	action = (struct sigaction){ .sa_handler = first, .sa_flags = SA_RESETHAND };
	CHECK(sigaction(SIGILL, &action, NULL) == 0 && raise(SIGILL) == 0);
	CHECK(current(SIGILL).sa_handler == SIG_DFL && !(current(SIGILL).sa_flags & SA_SIGINFO));
	CHECK(sigaction(SIGKILL, &action, NULL) < 0 && current(SIGKILL).sa_handler == SIG_DFL);

	/* One structure as both the new action and the place for the old. */
	struct sigaction *old = &action;
	action = (struct sigaction){ .sa_sigaction = detailed, .sa_flags = SA_SIGINFO };
	OPAQUE(old);
	CHECK(sigaction(SIGBUS, &action, old) == 0 && old->sa_handler == SIG_DFL);
	CHECK(sigqueue(getpid(), SIGBUS, (union sigval){ .sival_int = 77 }) == 0 && seen == 77);
	puts("handlers as set");
}

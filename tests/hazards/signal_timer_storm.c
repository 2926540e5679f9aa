// Takes 4000 timer signals, whose handler calls the same traced functions as the interrupted loop.
// Signals land inside the tracer's hooks: a recursion guard drops calls, no guard corrupts records.
//
// calls: on_alarm=4000 middle=404000 leaf=808000
#include "hazard.h"
#include <signal.h>
#include <sys/time.h>

enum {
	SIGNALS = 4000
};

static volatile sig_atomic_t taken;

static void arm(void)
{
	struct itimerval once = { .it_value = { 0, 15 + taken % 11 } };
	CHECK(setitimer(ITIMER_REAL, &once, NULL) == 0);
}

TRACED long leaf(long x)
{
	OPAQUE(x);
	return x * 3;
}
TRACED long middle(long x)
{
	long first = leaf(x);
	return first + leaf(x + 1);
}

TRACED void on_alarm(int sig)
{
	CHECK(middle(sig) == 6 * SIGALRM + 3);
	if (++taken < SIGNALS)
		arm();
}

int main(void)
{
	struct sigaction action = { .sa_handler = on_alarm };
	CHECK(sigaction(SIGALRM, &action, NULL) == 0);
	arm();
	for (long i = 0; i < 400000; i++)
		CHECK(middle(i) == 6 * i + 3);
	while (taken < SIGNALS)
		continue;
	printf("%d signals\n", taken);
}

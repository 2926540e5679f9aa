// A timer handler leaves by siglongjmp while the program spins in traced calls, so the jump often
// abandons the tracer's own code halfway. A busy flag left set then loses every later call.
//
// calls: round_trip=300 on_alarm=300 escape=300 settled=3000
#include "hazard.h"
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

static sigjmp_buf target;

TRACED void escape(void)
{
	siglongjmp(target, 1);
}
TRACED void on_alarm(int sig)
{
	CHECK(sig == SIGALRM);
	escape();
	BARRIER();
}
TRACED long settled(long x)
{
	OPAQUE(x);
	return x + 1;
}

/* Entered a number of times that depends on timing, so it is not counted. */
TRACED long spin(long x)
{
	OPAQUE(x);
	return x + 3;
}

TRACED int round_trip(int delay)
{
	if (sigsetjmp(target, 1))
		return 1;
	struct itimerval once = { .it_value = { 0, delay } };
	CHECK(setitimer(ITIMER_REAL, &once, NULL) == 0);
	for (long i = 0; i < 5000; i++)
		CHECK(spin(i) == i + 3);
	for (;;)
		BARRIER();
}

int main(void)
{
	struct sigaction action = { .sa_handler = on_alarm };
	long total = 0;
	CHECK(sigaction(SIGALRM, &action, NULL) == 0);
	for (int i = 0; i < 300; i++) {
		CHECK(round_trip(20 + i % 37) == 1);
		for (int j = 0; j < 10; j++)
			total = settled(total);
	}
	CHECK(total == 3000);
	puts("300 escapes");
}

// Makes children with clone: with their own memory, borrowing the parent's, and sharing it while
// both run. The last has the parent's thread pointer too. Exposes per-thread state used by two.
//
// calls: child=15 work=900000
#define _GNU_SOURCE
#include "hazard.h"
#include <sched.h>
#include <signal.h>

static _Alignas(16) char stack[256 << 10];
static volatile long written_by_child;

TRACED long work(long x)
{
	OPAQUE(x);
	return x + 1;
}

static long count_up(void)
{
	long x = 0;

	for (int i = 0; i < 30000; i++)
		x = work(x);
	return x;
}

TRACED int child(void *unused)
{
	(void)unused;
	written_by_child = count_up();
	return 0;
}

int main(void)
{
	static const int sharing[] = { 0, CLONE_VM | CLONE_VFORK, CLONE_VM };

	for (int i = 0; i < 15; i++) {
		int flags = sharing[i % 3];

		written_by_child = 0;
		int pid = clone(child, stack + sizeof(stack), flags | SIGCHLD, NULL);
		CHECK(pid > 0 && count_up() == 30000);
		REAP(pid);
		CHECK(written_by_child == (flags ? 30000 : 0));
	}
	puts("15 clones");
}

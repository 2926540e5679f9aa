// gcc moves the unlikely branch to a .cold symbol, which looks like a function but is reached by a
// jump with a live frame. Hooking its "return address" overwrites a local variable.
//
// flags: -freorder-blocks-and-partition
// compilers: gcc
// calls: digest=1000 complain=100 usual=1000
#include "hazard.h"

static long complaints;

__attribute__((cold)) TRACED long complain(volatile long *cells)
{
	complaints++;
	return cells[0] + cells[1];
}

TRACED long usual(volatile long *cells)
{
	return cells[0] + cells[1] + cells[2] + cells[3];
}

TRACED long digest(long x)
{
	volatile long cells[4] = { x, x + 1, x + 2, x + 3 };
	long extra = 0;
	if (x % 10 == 9) {
		extra = complain(cells);
		cells[3] += cells[0];
	}
	return usual(cells) + extra;
}

int main(void)
{
	for (long x = 0; x < 1000; x++)
		CHECK(digest(x) == 4 * x + 6 + (x % 10 == 9 ? 3 * x + 1 : 0));
	printf("%ld complaints\n", complaints);
}

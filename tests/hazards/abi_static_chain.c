// Nested functions reach their parent's variables through r10, and one leaves by a non-local goto.
// Exposes hooks that use r10 as scratch. Their symbols carry a numeric suffix, so callees are
// counted.
//
// compilers: gcc
// calls: tally=1000 weigh=10000 gave_up=500
#include "hazard.h"

TRACED long weigh(long x)
{
	OPAQUE(x);
	return x * 2;
}
TRACED long gave_up(long sum)
{
	OPAQUE(sum);
	return -sum;
}

TRACED long tally(long base, int abandon)
{
	__label__ out;
	long sum = 0;

	TRACED void add(long x)
	{
		TRACED long biased(long y)
		{
			return weigh(y) + base + x;
		}
		sum += biased(x);
		if (abandon && x == 9)
			goto out;
	}

	for (long x = 0; x < 10; x++)
		add(x);
	return sum;
out:
	return gave_up(sum);
}

int main(void)
{
	for (long base = 0; base < 1000; base++) {
		long sum = 135 + 10 * base;
		CHECK(tally(base, base >= 500) == (base >= 500 ? -sum : sum));
	}
	puts("static chain intact");
}

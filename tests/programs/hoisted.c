// With -fno-plt, clang calls imports through a register. One that is also compared must keep its
// real address there.
// flags: -fno-plt
// calls: getppid=1000 getuid=500 getgid=250
#include "hazard.h"

pid_t (*volatile remembered)(void) = getpgrp;

TRACED long in_a_loop(int count)
{
	long sum = 0;

	for (int i = 0; i < count; i++)
		sum += getppid();
	return sum;
}

TRACED long around_a_switch(int count)
{
	long sum = 0;

	for (int i = 0; i < count; i++) {
		OPAQUE(i);
		switch (i % 8) {
		case 0:
			sum += getuid();
			break;
		case 1:
			sum -= getgid();
			break;
		case 2:
			sum ^= getuid();
			break;
		case 3:
			sum |= getgid();
			break;
		case 4:
			sum &= getuid();
			break;
		case 5:
			sum -= getuid();
			break;
		default:
			sum++;
		}
	}
	return sum;
}

TRACED void compared(int count)
{
	for (int i = 0; i < count; i++)
		CHECK(getpgrp() >= 0 && remembered == getpgrp);
}

int main(void)
{
	long sum = in_a_loop(1000) + around_a_switch(1000);

	OPAQUE(sum);
	compared(1000);
	puts("addresses kept");
}

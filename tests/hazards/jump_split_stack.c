// With split stacks a prologue calls __morestack, which calls the byte after its own return address
// on a new stack. Exposes a tracer that changes that address, or moves the code behind it.
//
// flags: -fsplit-stack
// compilers: gcc
// calls: descend=6000
#include "hazard.h"

TRACED long descend(long depth)
{
	volatile long frame[128];

	frame[0] = depth;
	return (depth > 1 ? descend(depth - 1) : 0) + frame[0];
}

int main(void)
{
	for (int i = 0; i < 3; i++)
		if (descend(2000) != 2001000)
			return 1;
	return write(STDOUT_FILENO, "stack grew\n", 11) != 11;
}

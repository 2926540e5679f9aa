// Uses a realigned frame with a variable-length array, where gcc keeps only a copy of the return
// address above rbp, and a leaf that lives in the red zone. Exposes hooks that assume a plain
// frame.
//
// calls: realigned=1000 inspect=1000 red_zone=1000
#include "hazard.h"
#include <stdint.h>
#include <string.h>

TRACED long red_zone(long seed)
{
	volatile long cells[14];
	long sum = 0;
	for (int i = 0; i < 14; i++)
		cells[i] = seed + i;
	for (int i = 0; i < 14; i++)
		sum += cells[i];
	return sum;
}

TRACED long inspect(char *aligned, char *sized, int size)
{
	OPAQUE(aligned);
	CHECK((uintptr_t)aligned % 256 == 0);
	CHECK((uintptr_t)__builtin_frame_address(0) % 16 == 0);
	return aligned[255] + sized[size - 1];
}

TRACED long realigned(int size, long b, long c, long d, long e, long f, long on_stack)
{
	char aligned[256] __attribute__((aligned(256)));
	char sized[size];
	memset(aligned, 3, sizeof aligned);
	memset(sized, 4, size);
	long seen = inspect(aligned, sized, size);
	return seen + red_zone(on_stack) + b + c + d + e + f + on_stack;
}

int main(void)
{
	for (long i = 0; i < 1000; i++)
		CHECK(realigned(1 + i % 97, 1, 2, 3, 4, 5, i) == 113 + 15 * i);
	puts("frames intact");
}

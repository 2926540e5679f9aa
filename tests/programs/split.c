// Does the same work twice: once in functions named twin_*, which the test leaves untraced, and
// once in traced ones. For each part it prints "NAME WALL_NS CPU_NS".
#include "stopwatch.h"

#define WORK(prefix)                                                                               \
	TRACED unsigned long prefix##tiny(unsigned long x)                                         \
	{                                                                                          \
		OPAQUE(x);                                                                         \
		return x + 1;                                                                      \
	}                                                                                          \
	TRACED void prefix##many_tiny(void)                                                        \
	{                                                                                          \
		for (unsigned long x = 0; x < 4000000;)                                            \
			x = prefix##tiny(x);                                                       \
	}                                                                                          \
	TRACED void prefix##lengthy(void)                                                          \
	{                                                                                          \
		for (unsigned long i = 0, x = 1; i < 8000000; i++) {                               \
			x *= x;                                                                    \
			OPAQUE(x);                                                                 \
		}                                                                                  \
	}                                                                                          \
	TRACED void prefix##few_long(void)                                                         \
	{                                                                                          \
		for (int i = 0; i < 4; i++)                                                        \
			prefix##lengthy();                                                         \
		BARRIER();                                                                         \
	}

WORK()
WORK(twin_)

INLINE void measure(const char *name, void (*part)(void))
{
	long wall = now_ns(), cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	part();
	cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu;
	printf("%s %ld %ld\n", name, now_ns() - wall, cpu);
}

int main(void)
{
	measure("twin_many_tiny", twin_many_tiny);
	measure("many_tiny", many_tiny);
	measure("twin_few_long", twin_few_long);
	measure("few_long", few_long);
}

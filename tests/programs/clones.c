// A function that gcc clones, two that are inlined, and one whose name is also that of a static
// function in the second source file, which this is with -DSECOND_FILE.
#include "hazard.h"

static TRACED int twin(int x)
{
	OPAQUE(x);
	return x;
}

#ifdef SECOND_FILE
int other_twin(int x)
{
	return twin(x) + 1;
}
#else
int other_twin(int x);

static __attribute__((noinline)) int scaled(int x, int factor)
{
	OPAQUE(x);
	return x * factor;
}

__attribute__((always_inline)) inline int sometimes_inlined(int x)
{
	OPAQUE(x);
	return x + 1;
}
extern int sometimes_inlined(int x);

static inline __attribute__((always_inline)) int vanished(int x)
{
	OPAQUE(x);
	return x - 1;
}

int main(int argc, char **argv)
{
	int sum = sometimes_inlined(argc) + sometimes_inlined(**argv) + vanished(argc);

	for (int i = 0; i < 10; i++)
		sum += twin(i) + other_twin(i) + other_twin(-i) + scaled(i, 3);
	return sum == 0;
}
#endif

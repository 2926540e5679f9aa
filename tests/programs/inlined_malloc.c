// Defines malloc where the compiler can inline it. Its frees are correct, and look unknown.
// flags: -fno-builtin
#include "hazard.h"

static _Alignas(16) char pool[1 << 20];
static size_t used;

inline __attribute__((always_inline)) void *malloc(size_t size)
{
	used += (size + 15) / 16 * 16;
	return pool + sizeof(pool) - used;
}

TRACED void free(void *ptr)
{
	OPAQUE(ptr);
}

int main(void)
{
	for (int i = 0; i < 10; i++)
		free(malloc(8));
}

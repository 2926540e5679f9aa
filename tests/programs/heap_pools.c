// Carves objects out of one block and reports them as a pool. With an argument it also errs.
// flags: -fno-builtin
#include <probewire/probewire.h>

#include "hazard.h"

TRACED void take_node(char *node)
{
	pwire_pool_alloc("nodes", node, 20, 32);
	BARRIER();
}

TRACED void err(char *arena)
{
	void *block = malloc(8);

	pwire_pool_free("nodes", arena + 32);
	pwire_pool_free("nodes", arena + 33);
	pwire_pool_free("nodes", block);
	pwire_pool_alloc("names", arena + 3300, 50, 48);
	BARRIER();
}

int main(int count, char **arguments)
{
	char *arena = malloc(4096);

	for (int i = 0; i < 100; i++)
		take_node(arena + 32 * i);
	for (int i = 0; i < 98; i++)
		pwire_pool_free("nodes", arena + 32 * i);
	if (count > 1 && arguments[1])
		err(arena);
	free(arena);
	return 0;
}

// Loads each library that is named, calls its run(), prints where that was, and unloads it.
// As a plugin, NAME is the one function that run() calls.
#include "hazard.h"

#ifdef NAME
TRACED void NAME(void)
{
	BARRIER();
}

__attribute__((constructor)) TRACED void construct(void)
{
	NAME();
	BARRIER();
}

TRACED void run(int times)
{
	while (times--)
		NAME();
	BARRIER();
}
#else
#include <dlfcn.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		void *plugin = dlopen(argv[i], RTLD_NOW);
		CHECK(plugin);
		void *run = dlsym(plugin, "run");
		((void (*)(int))run)(10 * i);
		printf("%p\n", run);
		CHECK(dlclose(plugin) == 0);
	}
}
#endif

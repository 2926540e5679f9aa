// Loads a plugin that has no path: from a memfd, as launchers and JITs do. Exposes a tracer that
// opens a module by the name that the program used, which means something else outside it.
//
// plugin: yes
// calls: plugin_work=100
#define _GNU_SOURCE
#include "hazard.h"

#ifdef PLUGIN
TRACED long plugin_work(long x)
{
	OPAQUE(x);
	return x + 7;
}
#else
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

int main(void)
{
	int copy = memfd_create("plugin", 0);
	char path[32];

	CHECK(sendfile(copy, open("plugin.so", O_RDONLY), NULL, 1 << 24) > 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", copy);
	void *plugin = dlopen(path, RTLD_NOW);
	CHECK(plugin && close(copy) == 0);
	long (*work)(long) = (long (*)(long))dlsym(plugin, "plugin_work");
	for (long i = 0; i < 100; i++)
		CHECK(work(i) == i + 7);
	puts("loaded from memory");
}
#endif

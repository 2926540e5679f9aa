// Loads one plugin twice, the second time into a namespace of its own with another libc. Exposes a
// tracer that follows only the first list of modules, or keys a module by its file.
//
// plugin: yes
// calls: plugin_start=2 plugin_count=200
#define _GNU_SOURCE
#include "hazard.h"

#ifdef PLUGIN
static long count;

__attribute__((constructor)) TRACED void plugin_start(void)
{
	count = getpid() > 0 ? 1000 : 0;
}

TRACED long plugin_count(void)
{
	BARRIER();
	return count++;
}
#else
#include <dlfcn.h>

int main(void)
{
	void *plugins[] = { dlopen("./plugin.so", RTLD_NOW),
		            dlmopen(LM_ID_NEWLM, "./plugin.so", RTLD_NOW) };

	for (int i = 0; i < 2; i++) {
		CHECK(plugins[i]);
		long (*count)(void) = (long (*)(void))dlsym(plugins[i], "plugin_count");
		for (long n = 0; n < 100; n++)
			CHECK(count() == 1000 + n);
		CHECK(dlclose(plugins[i]) == 0);
	}
	puts("two namespaces");
}
#endif

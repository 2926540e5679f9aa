// Loads and unloads a plugin 20 times, usually at the same address. Exposes a tracer that takes
// fresh code for patched code, misses constructors and destructors, or pins the library.
//
// plugin: yes
// calls: plugin_start=20 plugin_step=2000 plugin_stop=20 host_step=2000
#include "hazard.h"
#include <dlfcn.h>
#include <stdio.h>

#ifdef PLUGIN
static volatile int steps;

__attribute__((constructor)) TRACED void plugin_start(void)
{
	steps += 1000;
}
__attribute__((destructor)) TRACED void plugin_stop(void)
{
	CHECK(steps == 1100);
}

TRACED int plugin_step(void (*callback)(void))
{
	callback();
	return ++steps;
}
#else
static volatile int callbacks;

TRACED void host_step(void)
{
	callbacks++;
}

int main(void)
{
	for (int round = 0; round < 20; round++) {
		void *plugin = dlopen("./plugin.so", RTLD_NOW);
		CHECK(plugin);
		int (*step)(void (*)(void)) = dlsym(plugin, "plugin_step");
		CHECK(step);
		for (int i = 1; i <= 100; i++)
			CHECK(step(host_step) == 1000 + i);
		CHECK(dlclose(plugin) == 0);
		CHECK(dlopen("./plugin.so", RTLD_NOW | RTLD_NOLOAD) == NULL);
	}
	CHECK(callbacks == 2000);
	puts("20 fresh copies");
	return 0;
}
#endif

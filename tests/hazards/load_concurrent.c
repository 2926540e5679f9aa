// Three threads load, call and unload one plugin at once. Exposes a tracer that patches a module
// twice, lets a thread run in it half patched, or frees stubs that are in use.
//
// flags: -pthread
// plugin: yes
// calls: loader=3 plugin_work=3000
#include "hazard.h"

#ifdef PLUGIN
TRACED long plugin_work(long x)
{
	OPAQUE(x);
	return x + 7;
}
#else
#include <dlfcn.h>
#include <pthread.h>

TRACED void *loader(void *unused)
{
	for (int round = 0; round < 100; round++) {
		void *plugin = dlopen("./plugin.so", RTLD_NOW);
		CHECK(plugin);
		long (*work)(long) = (long (*)(long))dlsym(plugin, "plugin_work");
		for (long i = 0; i < 10; i++)
			CHECK(work(i) == i + 7);
		CHECK(dlclose(plugin) == 0);
	}
	return unused;
}

int main(void)
{
	pthread_t threads[3];

	for (int i = 0; i < 3; i++)
		CHECK(pthread_create(&threads[i], NULL, loader, NULL) == 0);
	for (int i = 0; i < 3; i++)
		CHECK(pthread_join(threads[i], NULL) == 0);
	puts("300 loads");
}
#endif

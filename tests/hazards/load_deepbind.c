// A plugin loaded with RTLD_DEEPBIND binds straight to libc, and trades blocks with its host.
// Exposes a tracer that relies on interposition alone, drops the flag, or adds a block header.
//
// plugin: yes
// calls: plugin_make=300 plugin_drop=200
// allocs: plugin_make=300 host_make=200
// leaks: plugin_make=0 host_make=0
#define _GNU_SOURCE
#include "hazard.h"
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef PLUGIN
// The plugin reaches this one, rather than libc's, only if it is deeply bound.
int rand(void)
{
	return -1;
}
static int (*volatile bound_rand)(void) = rand;

TRACED int *plugin_make(int value)
{
	int *block = malloc(32);
	CHECK(block && bound_rand() == -1);
	*block = value;
	return block;
}

TRACED int plugin_drop(int *block)
{
	int value = *block;
	free(block);
	return value;
}
#else
TRACED int *host_make(int value)
{
	int *block = malloc(200);
	CHECK(block);
	*block = value;
	return block;
}

int main(void)
{
	void *plugin = dlopen("./plugin.so", RTLD_LAZY | RTLD_DEEPBIND);
	CHECK(plugin);
	int *(*make)(int) = dlsym(plugin, "plugin_make");
	int (*drop)(int *) = dlsym(plugin, "plugin_drop");
	CHECK(make && drop);
	for (int i = 0; i < 300; i++) {
		int *block = make(i);
		CHECK(*block == i);
		free(block);
	}
	for (int i = 0; i < 200; i++)
		CHECK(drop(host_make(i)) == i);
	puts("500 blocks changed hands");
	return 0;
}
#endif

// Uses loader calls whose answer depends on who calls: a bare name found through RUNPATH, and
// RTLD_NEXT. Exposes wrappers and replaced return addresses, and a pending dlerror being lost.
//
// flags: -Wl,--enable-new-dtags,-rpath,$ORIGIN
// plugin: yes
// calls: open_by_name=2 find_next=1 plugin_value=100
#define _GNU_SOURCE
#include "hazard.h"
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static volatile int uses;

#ifdef PLUGIN
TRACED int plugin_value(void)
{
	return ++uses;
}
#else
// Both end in a tail call, so the loader judges by the traced function's own return address.
TRACED void *open_by_name(const char *name)
{
	uses++;
	return dlopen(name, RTLD_NOW);
}
TRACED void *find_next(const char *name)
{
	uses++;
	return dlsym(RTLD_NEXT, name);
}

int main(void)
{
	CHECK(dlerror() == NULL);
	void *plugin = open_by_name("plugin.so");
	CHECK(plugin);
	int (*value)(void) = dlsym(plugin, "plugin_value");
	CHECK(value);
	CHECK(find_next("malloc") == dlsym(RTLD_DEFAULT, "malloc"));

	CHECK(open_by_name("no-such-plugin.so") == NULL);
	for (int i = 1; i <= 100; i++)
		CHECK(value() == i);
	const char *message = dlerror();
	CHECK(message && strstr(message, "no-such-plugin.so"));
	CHECK(dlerror() == NULL);
	puts("the loader saw the real caller");
	return 0;
}
#endif

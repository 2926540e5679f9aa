// A small call tree over three modules, for the options that select from it:
//
//   main > outer x3 > middle x2 > inner x2      main > slow > inner, and a sleep
//   main > aside > inner, getppid, qsort        main > plugin_outer > inner (the plugin's own) x5
//
// plugin: yes
// flags: -fno-builtin
#include "stopwatch.h"

static TRACED void inner(void)
{
	BARRIER();
}

#ifdef PLUGIN
TRACED void plugin_outer(void)
{
	for (int i = 0; i < 5; i++)
		inner();
	BARRIER();
}
#else
#include <dlfcn.h>

TRACED void middle(void)
{
	inner();
	inner();
	BARRIER();
}

TRACED void outer(void)
{
	middle();
	middle();
	BARRIER();
}

TRACED void slow(long ms)
{
	inner();
	nap_ms(ms);
}

TRACED int compare(const void *a, const void *b)
{
	BARRIER();
	return *(const int *)a - *(const int *)b;
}

TRACED void aside(void)
{
	int pair[] = { 2, 1 };

	inner();
	for (int i = 0; i < 7; i++)
		CHECK(getppid() >= 0);
	qsort(pair, 2, sizeof(pair[0]), compare);
	CHECK(pair[0] == 1);
}

/* usage: layers [MILLISECONDS that slow() sleeps] */
int main(int argc, char **argv)
{
	void *plugin = dlopen("$ORIGIN/plugin.so", RTLD_NOW);

	CHECK(plugin);
	for (int i = 0; i < 3; i++)
		outer();
	slow(argc > 1 ? atol(argv[1]) : 0);
	aside();
	((void (*)(void))dlsym(plugin, "plugin_outer"))();
	puts("layers done");
}
#endif

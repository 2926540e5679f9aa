// The plugin has an operator new that it does not export, and its host deletes what that made.
// plugin: yes
// flags: -w
#include <dlfcn.h>

#include "hazard.h"

#ifdef PLUGIN
__asm__(".hidden _Znwm");

TRACED void *operator new(size_t size)
{
	void *block = malloc(size);

	CHECK(block);
	return block;
}

extern "C" int *make()
{
	return new int(7);
}
#else
int main(int, char **arguments)
{
	void *plugin = dlopen(arguments[1], RTLD_NOW);

	CHECK(plugin);
	delete reinterpret_cast<int *(*)()>(dlsym(plugin, "make"))();
	return 0;
}
#endif

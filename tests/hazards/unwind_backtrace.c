// Takes a backtrace under four traced frames and looks for the real callers, in order; extra frames
// are tolerated. Exposes return hooks that cut the walk short or hide the callers.
//
// flags: -rdynamic -ldl
// calls: outer=20 middle=20 inner=20 snapshot=20
#define _GNU_SOURCE
#include "hazard.h"
#include <dlfcn.h>
#include <execinfo.h>
#include <string.h>

static const char *const expected[] = { "snapshot", "inner", "middle", "outer", "main" };

TRACED int snapshot(void)
{
	void *frames[64];
	int count = backtrace(frames, 64), found = 0;
	for (int i = 0; i < count && found < 5; i++) {
		Dl_info info;
		if (dladdr((char *)frames[i] - 1, &info) && info.dli_sname &&
		    strcmp(info.dli_sname, expected[found]) == 0)
			found++;
	}
	return found;
}

TRACED int inner(void)
{
	int found = snapshot();
	OPAQUE(found);
	return found;
}
TRACED int middle(void)
{
	int found = inner();
	OPAQUE(found);
	return found;
}
TRACED int outer(void)
{
	int found = middle();
	OPAQUE(found);
	return found;
}

int main(void)
{
	for (int i = 0; i < 20; i++)
		CHECK(outer() == 5);
	puts("snapshot < inner < middle < outer < main");
}

// Names its caller from __builtin_return_address(0) and tells call sites apart by it, as loggers
// and allocation profilers do. Exposes tracers that replace the return address while the body runs.
//
// flags: -rdynamic -ldl
// calls: call_site=300 first_caller=100 second_caller=100
#define _GNU_SOURCE
#include "hazard.h"
#include <dlfcn.h>
#include <string.h>

TRACED void *call_site(void)
{
	void *address = __builtin_return_address(0);
	OPAQUE(address);
	return address;
}

static int belongs_to(void *address, const char *name)
{
	Dl_info info;
	return dladdr(address, &info) && info.dli_sname && strcmp(info.dli_sname, name) == 0;
}

TRACED void first_caller(void)
{
	CHECK(belongs_to(call_site(), "first_caller"));
}

TRACED void second_caller(void)
{
	void *here = call_site(), *there = call_site();
	CHECK(here != there);
	CHECK(belongs_to(here, "second_caller") && belongs_to(there, "second_caller"));
}

int main(void)
{
	for (int i = 0; i < 100; i++) {
		first_caller();
		second_caller();
	}
	puts("callers named correctly");
}

/* special.h: the functions and libraries that the planner knows by name. */
#pragma once

#include <stdbool.h>

#include "protocol/plan.h"

#define LIBC "libc.so.6"
#define RUNTIME_LIBRARY_NAME "libprobewire-runtime.so"
#define PUBLIC_LIBRARY_NAME "libprobewire.so"

/* A function that is patched in every process, whatever is selected; but see hears_deaths. */
struct standing_patch {
	const char *library, *function;
	enum runtime_entry entry; /* a hook, or ENTRY_EXPOSED_PROBE for a guard */
};

/* Ends with one that has no library. */
extern const struct standing_patch standing_patches[];

/* It returns twice, walks the stack from its caller, or answers according to who asks. */
bool needs_real_return_address(const char *name);

/* What -pg calls from every function, and what else it and -finstrument-functions call. */
bool is_profiler(const char *name);
bool is_profiler_support(const char *name);

bool is_sanitizer_runtime(const char *name);

/* clock.h: the session's clock, and the probes that go with it. */
#pragma once

#include <stdint.h>

void clock_init(uintptr_t vdso);

/* The time that an event would get. */
uint64_t clock_now(void);

/* The same, but exact under the tick clock too. */
uint64_t clock_exact(void);

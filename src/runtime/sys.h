/* sys.h: the raw system calls of patch/sys.h, and what the runtime adds to them. */
#pragma once

#include <limits.h>
#include <linux/futex.h>
#include <time.h>

#include "patch/sys.h"

#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))

static inline void ring_bell(_Atomic uint32_t *bell)
{
	atomic_fetch_add(bell, 1);
	SYS(SYS_futex, bell, FUTEX_WAKE, 1);
}

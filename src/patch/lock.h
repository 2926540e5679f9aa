/* lock.h: a lock between those who change code. It needs no libc, nor a thread that libc knows. */
#pragma once

#include <linux/futex.h>

#include "patch/sys.h"

enum {
	LOCK_FREE,
	LOCK_TAKEN,
	LOCK_AWAITED,
};

static inline bool lock_try(_Atomic uint32_t *lock)
{
	return atomic_compare_exchange_strong(lock, &(uint32_t){ LOCK_FREE }, LOCK_TAKEN);
}

static inline void lock_take(_Atomic uint32_t *lock)
{
	if (lock_try(lock))
		return;
	while (atomic_exchange(lock, LOCK_AWAITED) != LOCK_FREE)
		SYS(SYS_futex, lock, FUTEX_WAIT_PRIVATE, LOCK_AWAITED);
}

static inline void lock_release(_Atomic uint32_t *lock)
{
	if (atomic_exchange(lock, LOCK_FREE) == LOCK_AWAITED)
		SYS(SYS_futex, lock, FUTEX_WAKE_PRIVATE, 1);
}

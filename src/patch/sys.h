/*
 * sys.h: system calls without libc, whose functions may be traced, interposed or half patched, and
 * set errno. All return -errno on failure.
 */
#pragma once

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "arch/arch.h"

#define SYS_(number, a, b, c, d, e, f, ...)                                                        \
	arch_syscall(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define SYS(...) SYS_(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

static inline uintptr_t whole_pages(uintptr_t size)
{
	return (size + ARCH_PAGE_SIZE - 1) & -(uintptr_t)ARCH_PAGE_SIZE;
}

/* The result of mmap or mremap, with NULL for failure. */
static inline void *mapped(long result)
{
	return result < 0 ? NULL : (void *)result;
}

static inline void *map_private(uintptr_t at, size_t size, int flags)
{
	return mapped(SYS(SYS_mmap, at, size, PROT_READ | PROT_WRITE,
	                  MAP_PRIVATE | MAP_ANONYMOUS | flags, -1));
}

static inline void raise_to(_Atomic uint32_t *count, uint32_t least)
{
	uint32_t seen = atomic_load(count);

	while (seen < least && !atomic_compare_exchange_weak(count, &seen, least))
		continue;
}

/*
 * window.h: maps more of a shared file as it is needed, with no descriptor for it.
 * Pointers into a window stay good when it grows. Any thread or signal handler may use one.
 */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "arch/arch.h"

enum {
	WINDOW_SIZE_BITS = 28,
	MAX_WIDENINGS = 32,
};

/* The start and the size, both in pages, share a word so that they change together. */
struct window {
	_Atomic uint64_t extent;
	_Atomic uint32_t widening_count;
	uint64_t widenings[MAX_WIDENINGS]; /* the extents that window_at() has mapped */
};

static inline char *extent_start(uint64_t extent)
{
	return (char *)((extent >> WINDOW_SIZE_BITS) * ARCH_PAGE_SIZE);
}

static inline size_t extent_size(uint64_t extent)
{
	return extent % (1 << WINDOW_SIZE_BITS) * ARCH_PAGE_SIZE;
}

static inline uint64_t window_extent(const void *start, size_t size)
{
	return (uintptr_t)start / ARCH_PAGE_SIZE << WINDOW_SIZE_BITS | size / ARCH_PAGE_SIZE;
}

/* NULL if there is no address space left. */
static inline void *window_at(struct window *window, uint64_t offset, uint64_t size)
{
	uint64_t extent = atomic_load(&window->extent);
	long start = (long)extent_start(extent);

	if (offset + size > extent_size(extent)) {
		size_t wider = 2 * (offset + size);

		/* From an old size of 0, mremap() maps the same file a second time. */
		start = arch_syscall(SYS_mremap, start, 0, wider, MREMAP_MAYMOVE, 0, 0);
		if (start < 0)
			return NULL;

		uint64_t widened = window_extent((void *)start, wider + ARCH_PAGE_SIZE - 1);

		window->widenings[window->widening_count++ % MAX_WIDENINGS] = widened;
		atomic_compare_exchange_strong(&window->extent, &extent, widened);
	}
	return (char *)start + offset;
}

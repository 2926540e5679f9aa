/*
 * window.h: maps more of a shared file as it is needed, with no descriptor for it.
 * Pointers into a window stay good when it grows. The caller keeps other threads out.
 */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "arch/arch.h"

struct window {
	char *start;
	size_t size;
};

/* NULL if there is no address space left. */
static inline void *window_at(struct window *window, uint64_t offset, uint64_t size)
{
	if (offset + size > window->size) {
		size_t wider = 2 * (offset + size);
		/* From an old size of 0, mremap() maps the same file a second time. */
		long start = arch_syscall(SYS_mremap, (long)window->start, 0, wider, MREMAP_MAYMOVE,
		                          0, 0);

		if (start < 0)
			return NULL;
		/* In this order, for a fork by another thread. */
		window->start = (char *)start;
		atomic_signal_fence(memory_order_seq_cst);
		window->size = wider;
	}
	return window->start + offset;
}

/*
 * events.h: writes heap events. A free must be written before it happens and an allocation after:
 * the times then order what different threads do to one address.
 */
#pragma once

#include <sys/single_threaded.h>

#include "base/inline.h"
#include "protocol/heap.h"
#include "runtime/clock.h"
#include "runtime/control/thread.h"
#include "runtime/session.h"
#include "runtime/writer.h"

/* Exact under any clock, and not ahead of the load that brought a block from another thread. */
static inline uint64_t heap_time(void)
{
	if (UNLIKELY(bulletin->system_clock != CLOCK_SOURCE_COUNTER))
		return clock_exact();
	return __libc_single_threaded ? arch_counter() : arch_counter_ordered();
}

ALWAYS_INLINE void heap_write(enum heap_op op, enum heap_family family, unsigned slot,
                              const void *payload, size_t size)
{
	struct heap_word word = { op, family, slot, arch_current_cpu(rseq_offset) };
	uint64_t head = data_word(DATA_HEAP, size, heap_word_pack(word)), time = heap_time();

	if (UNLIKELY(!arch_commit(time, head, payload, payload_size(head))))
		writer_emit_data(time, head, payload);
}

ALWAYS_INLINE void heap_write_block(enum heap_op op, enum heap_family family, unsigned slot,
                                    struct heap_block block)
{
	if (UNLIKELY(block.alignment || (block.requested | block.allocated) > UINT32_MAX)) {
		struct heap_block copy = block;

		heap_write(op, family, slot, &copy, sizeof(copy));
		return;
	}

	struct heap_small_block small = { block.address, block.requested, block.allocated };

	heap_write(op, family, slot, &small, sizeof(small));
}

static inline void heap_tell(enum heap_op op)
{
	heap_write_block(op, 0, NO_SLOT, (struct heap_block){ 0 });
}

/* If not, no clock may be read and no system call made; a sandboxed call counts as lost. */
static inline bool heap_is_recording(void)
{
	if (__builtin_expect(session_is_live(), 1))
		return true;
	if (session_is_quiet && !bulletin->stopped)
		atomic_fetch_add(&shared->lost, 1);
	control_thread_heal();
	return false;
}

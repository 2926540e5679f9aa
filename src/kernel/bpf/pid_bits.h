/* pid_bits.h: a map with a bit for each number that a task can have. */
#pragma once

#include "kernel/bpf/types.h"

#define PID_BITS                                                                                   \
	struct {                                                                                   \
		__uint(type, BPF_MAP_TYPE_ARRAY);                                                  \
		__uint(max_entries, KERNEL_PIDS / 64);                                             \
		__type(key, uint32_t);                                                             \
		__type(value, uint64_t);                                                           \
	}

INLINE uint64_t *word_for(void *bits, uint32_t pid)
{
	return bpf_map_lookup_elem(bits, &(uint32_t){ pid / 64 });
}

INLINE bool has_bit(void *bits, uint32_t pid)
{
	const uint64_t *word = word_for(bits, pid);

	return word && *word >> pid % 64 & 1;
}

INLINE void set_bit(void *bits, uint32_t pid, bool is_set)
{
	uint64_t *word = word_for(bits, pid), bit = UINT64_C(1) << pid % 64;

	if (word && is_set)
		__sync_fetch_and_or(word, bit);
	else if (word)
		__sync_fetch_and_and(word, ~bit);
}

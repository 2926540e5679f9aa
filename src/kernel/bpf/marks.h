/*
 * marks.h: what a thread must remember from a start to its end, and from there to the next start.
 *
 * The kernel's hash maps take a lock, and its task storage allocates, and either may be what is
 * being timed. So marks lie in a table of fixed size, where one word claims each. Only its owner
 * uses a mark, and nobody takes it away while that thread lives. Each level of interrupt on each
 * CPU counts as a thread.
 */
#pragma once

#include "base/hash.h"
#include "kernel/bpf/cells.h"
#include "kernel/bpf/scope.h"

enum {
	OWNER_BITS = 25, /* enough for any thread_key() */
};

struct mark {
	uint64_t tag;      /* 0 if it is free; the owner is in the low bits */
	uint64_t position; /* of the open call; or for a span, its start */
	uint64_t time;     /* of the open call's entry, or else of the last end */
	uint64_t timed_ns; /* of the owner's calls that have returned, as it was at the entry */
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, uint32_t);
	__type(value, struct mark);
} marks SEC(".maps");

/* By tid: its thread is gone. */
PID_BITS departed SEC(".maps");

/* Of the current context's mark for a histogram. `detail` tells several of those apart. */
INLINE uint64_t mark_tag(const struct task_struct *task, uint32_t histogram, uint64_t detail)
{
	uint32_t level = context_level();
	uint64_t owner = level ? FIRST_IDLE_TID + bpf_get_smp_processor_id() : thread_key(task);
	uint64_t life = level ?: task->start_time + CONTEXT_LEVELS;
	uint64_t hash = (life * HASH_MULTIPLIER ^ (owner << 32 | histogram)) * HASH_MULTIPLIER;

	return ((hash ^ detail) * HASH_MULTIPLIER) >> OWNER_BITS << OWNER_BITS | owner;
}

INLINE struct mark *mark_at(uint32_t index)
{
	return bpf_map_lookup_elem(&marks, &index);
}

INLINE uint32_t first_way(uint64_t tag)
{
	return (tag >> 40 & (meter_state.mark_buckets - 1)) * MARK_WAYS;
}

INLINE uint32_t owner_of(uint64_t tag)
{
	return tag % (1 << OWNER_BITS);
}

/*
 * These two return an index, or -1. They are global so that the kernel verifies them once. It
 * follows every path through their loops, so each turn has as few ways to go on as can be.
 */
__attribute__((noinline)) int seek_mark(uint64_t tag)
{
	uint32_t first = first_way(tag);

	for (uint32_t way = 0; way < MARK_WAYS; way++) {
		const struct mark *mark = mark_at(first + way);

		if (!mark)
			break;
		if (mark->tag == tag)
			return first + way;
	}
	return -1;
}

__attribute__((noinline)) int claim_mark(uint64_t tag)
{
	uint32_t first = first_way(tag);

	if (has_bit(&departed, owner_of(tag)))
		set_bit(&departed, owner_of(tag), false);
	for (uint32_t way = 0; way < MARK_WAYS; way++) {
		struct mark *mark = mark_at(first + way);

		if (!mark)
			break;

		uint64_t seen = ONCE(mark->tag);

		if ((seen && !has_bit(&departed, owner_of(seen))) ||
		    __sync_val_compare_and_swap(&mark->tag, seen, tag) != seen)
			continue;
		mark->position = mark->time = mark->timed_ns = 0;
		return first + way;
	}
	add_to(&meter_state.without_mark, 1);
	return -1;
}

INLINE struct mark *find_mark(uint64_t tag)
{
	return mark_at(seek_mark(tag));
}

/* A new one is zeros. */
INLINE struct mark *find_or_claim_mark(uint64_t tag)
{
	int index = seek_mark(tag);

	return mark_at(index < 0 ? claim_mark(tag) : index);
}

INLINE void free_mark(struct mark *mark)
{
	__sync_lock_test_and_set(&mark->tag, 0);
}

SEC("tp_btf/sched_process_free")
int note_departure(void *context)
{
	set_bit(&departed, ARGUMENT(struct task_struct *, context, 0)->pid, true);
	return 0;
}

/*
 * shadow.h: a record for each place on a stack where a timed call keeps its return address.
 *
 * No two running calls have the same place, so each finds its own start in one step, whichever
 * thread resumes it, and a call that never returns leaves nothing to clean up. The memory follows
 * the addresses of the stacks, and is used again when they are. A forked child finds zeros.
 */
#pragma once

#include "runtime/meters/binding.h"

struct call {
	const struct binding *binding; /* NULL once it has returned */
	uint64_t start;
	uint64_t self_ticks_before; /* the thread's */
	struct call *outer;
	uint64_t position;
	/* A hash of the registers that a call preserves, so the same at its entry and return. */
	uint64_t owner;
	uint32_t owed_gap; /* 1 + the ticks of a gap that plain.c has yet to sample, or 0 */
	uint16_t tails;    /* the calls that it has jumped to, which return with it */
	bool is_open;      /* not known to have been left by an exception or longjmp */
	bool has_rivals;   /* some call lost this place: see rivals.h */
};

enum {
	UNKNOWN_OWNER = 0,
	LEVEL_BITS = 4, /* level 0 is for a call, and the others for its tails */
	MAX_TAILS = (1 << LEVEL_BITS) - 1,
	LEAF_BITS = 12,
	BRANCH_BITS = (64 - EVENT_VALUE_SHIFT + LEVEL_BITS - LEAF_BITS) / 2,
};

extern void *_Atomic shadow_root[1 << BRANCH_BITS];

/* NULL if there is no memory for it. */
struct call *shadow_at(uint64_t position, unsigned level);

/* NULL unless it is there already. For level 0 the key is the position. */
static inline struct call *shadow_find(uint64_t key)
{
	void *_Atomic *branch = shadow_root[key >> (LEAF_BITS + BRANCH_BITS)];

	if (__builtin_expect(!branch, 0))
		return NULL;

	struct call *leaf = branch[(key >> LEAF_BITS) % (1 << BRANCH_BITS)];
	return __builtin_expect(leaf != NULL, 1) ? &leaf[key % (1 << LEAF_BITS)] : NULL;
}

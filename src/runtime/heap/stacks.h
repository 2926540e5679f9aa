/*
 * stacks.h: names the calling thread's stack by a slot that the recorder knows.
 *
 * A stack is predicted from its innermost frame, and then verified in place: the words that steered
 * its walk are compared, innermost first, so nothing is read that a walk would not read.
 */
#pragma once

#include "base/hash.h"
#include "base/inline.h"
#include "protocol/heap.h"
#include "runtime/heap/walk.h"
#include "runtime/process.h"

enum {
	PREDICTION_WAYS = 4,
	PREDICTION_SET_BITS = 10,
	RING_CHECKS = 1 << 15,
	CHECKS_AT_ONCE = 4, /* a prediction repeats a check to have a multiple of this */
};

_Static_assert(PREDICTION_WAYS << PREDICTION_SET_BITS == STACK_SLOTS, "");
_Static_assert(WALK_MAX_CHECKS % CHECKS_AT_ONCE == 0, "");

struct prediction {
	uintptr_t sp, pc;
	uintptr_t fp;        /* or 0 if it does not matter */
	uint64_t first : 48; /* its checks in the ring, counted from the ring's creation */
	uint64_t count : 16;
};

struct stack_cache {
	struct prediction by_slot[STACK_SLOTS];
	uint64_t written;
	uint32_t epoch, next_way;
	uintptr_t known_pages[KNOWN_PAGES];
	struct check ring[RING_CHECKS];
};

struct stacks {
	struct stack_cache *cache;
	uint32_t generation; /* the process's, when `cache` was set */
	/* From stack_hold() to stack_release(). A signal handler then does without the cache. */
	bool is_busy;
};

extern THREAD_LOCAL struct stacks stacks;

/* The slot keeps its meaning until stack_release(). */
struct held_stack {
	unsigned slot;
	bool blocks_signals;
	uint64_t mask;
};

/* Between sessions, when no thread is in the middle of using one. */
void stacks_free_caches(void);

/* Both return the slot. The first blocks signals, and stores the mask that it found. */
unsigned stack_hold_slowly(struct frame_state frame, uint64_t *mask);
unsigned stack_learn(struct stack_cache *cache, struct frame_state frame, unsigned set);

static inline bool prediction_is_kept(const struct stack_cache *cache,
                                      const struct prediction *prediction)
{
	return cache->written - prediction->first <= RING_CHECKS - 2 * WALK_MAX_CHECKS;
}

static inline bool check_fails(const struct check *check)
{
	return *check->address != check->value;
}

static inline bool prediction_holds(const struct stack_cache *cache,
                                    const struct prediction *prediction,
                                    const struct frame_state *frame)
{
	if (UNLIKELY(prediction->sp != frame->sp || prediction->pc != frame->pc ||
	             (prediction->fp && prediction->fp != frame->fp) ||
	             !prediction_is_kept(cache, prediction)))
		return false;

	const struct check *check = &cache->ring[prediction->first % RING_CHECKS];

	for (const struct check *end = check + prediction->count; check < end;
	     check += CHECKS_AT_ONCE)
		if (UNLIKELY(check_fails(check) || check_fails(check + 1) ||
		             check_fails(check + 2) || check_fails(check + 3)))
			return false;
	return true;
}

ALWAYS_INLINE struct held_stack stack_hold(const struct frame_state *frame)
{
	bool has_cache = stacks.generation == process.generation;

	atomic_signal_fence(memory_order_seq_cst);

	struct stack_cache *cache = stacks.cache;

	/* A child that borrows this thread's storage has no cursor, and a lane of its own. */
	if (UNLIKELY(stacks.is_busy || !has_cache || cursor.generation != process.generation ||
	             cache->epoch != walk_epoch)) {
		uint64_t mask;
		unsigned slot = stack_hold_slowly(*frame, &mask);

		return (struct held_stack){ slot, true, mask };
	}
	stacks.is_busy = true;
	atomic_signal_fence(memory_order_seq_cst);

	uint64_t hash = (frame->sp ^ frame->pc << 16) * HASH_MULTIPLIER;
	unsigned set = (hash >> (64 - PREDICTION_SET_BITS) ?: 1) * PREDICTION_WAYS;

	for (unsigned slot = set; slot < set + PREDICTION_WAYS; slot++)
		if (prediction_holds(cache, &cache->by_slot[slot], frame))
			return (struct held_stack){ .slot = slot };
	return (struct held_stack){ .slot = stack_learn(cache, *frame, set) };
}

static inline void stack_release(struct held_stack stack)
{
	atomic_signal_fence(memory_order_seq_cst);
	if (UNLIKELY(stack.blocks_signals))
		restore_signals(&(uint64_t){ stack.mask });
	else
		stacks.is_busy = false;
}

/*
 * stacks.h: names the calling thread's stack by a slot that the recorder knows.
 *
 * A stack is predicted from its innermost frame, and then verified in place: the words that steered
 * its walk are compared, innermost first, so nothing is read that a walk would not read.
 */
#pragma once

#include "base/hash.h"
#include "protocol/heap.h"
#include "runtime/heap/walk.h"
#include "runtime/process.h"

enum {
	PREDICTION_WAYS = 4,
	PREDICTION_SET_BITS = 10,
	RING_CHECKS = 1 << 15,
};

_Static_assert(PREDICTION_WAYS << PREDICTION_SET_BITS == STACK_SLOTS, "");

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

struct held_stack stack_hold_slowly(const struct frame_state *frame);
unsigned stack_learn(struct stack_cache *cache, const struct frame_state *frame, unsigned set);

static inline bool prediction_is_kept(const struct stack_cache *cache,
                                      const struct prediction *prediction)
{
	return cache->written - prediction->first <= RING_CHECKS - 2 * WALK_MAX_CHECKS;
}

static inline bool prediction_holds(const struct stack_cache *cache,
                                    const struct prediction *prediction,
                                    const struct frame_state *frame)
{
	if (prediction->sp != frame->sp || prediction->pc != frame->pc ||
	    (prediction->fp && prediction->fp != frame->fp) ||
	    !prediction_is_kept(cache, prediction))
		return false;

	const struct check *check = &cache->ring[prediction->first % RING_CHECKS];

	for (const struct check *end = check + prediction->count; check < end; check++)
		if (*check->address != check->value)
			return false;
	return true;
}

static inline __attribute__((always_inline)) struct held_stack
stack_hold(const struct frame_state *frame)
{
	bool has_cache = stacks.generation == process.generation;

	atomic_signal_fence(memory_order_seq_cst);

	struct stack_cache *cache = stacks.cache;

	/* A child that borrows this thread's storage has no cursor, and a lane of its own. */
	if (__builtin_expect(stacks.is_busy || !has_cache ||
	                             cursor.generation != process.generation ||
	                             cache->epoch != walk_epoch,
	                     0))
		return stack_hold_slowly(frame);
	stacks.is_busy = true;
	atomic_signal_fence(memory_order_seq_cst);

	uint64_t hash = (frame->sp ^ frame->pc << 16) * HASH_MULTIPLIER;
	unsigned set = (hash >> (64 - PREDICTION_SET_BITS) ?: 1) * PREDICTION_WAYS;

	for (unsigned slot = set; slot < set + PREDICTION_WAYS; slot++)
		if (prediction_holds(cache, &cache->by_slot[slot], frame))
			return (struct held_stack){ .slot = slot };
	return (struct held_stack){ .slot = stack_learn(cache, frame, set) };
}

static inline void stack_release(struct held_stack stack)
{
	atomic_signal_fence(memory_order_seq_cst);
	if (stack.blocks_signals)
		restore_signals(&stack.mask);
	else
		stacks.is_busy = false;
}

/* rules.h: how to leave the frame that a return address lies in. Lock-free, for any thread. */
#pragma once

#include "base/hash.h"
#include "runtime/heap/walk.h"
#include "unwind/frame_rules.h"

enum step_kind {
	STEP_FROM_SP,
	STEP_FROM_FP,
	STEP_OUTERMOST,
	STEP_UNUSUAL, /* ask rules_find_row() */
};

/* What nearly all frames need, in one word. Offsets are in words. */
union step {
	struct {
		uint64_t kind : 2;
		uint64_t cfa_offset : 15;
		uint64_t fp_below_cfa : 7; /* 0 if the frame pointer is unchanged */
		uint64_t location : 40;    /* 0 for the runtime's own code */
	};
	uint64_t word;
};

/* The halves of an entry are written apart, so `proof` ties the step to its key. */
struct cached_step {
	_Atomic uint64_t proof, step;
};

enum {
	STEP_CACHE_BITS = 16
};

extern struct cached_step step_cache[1 << STEP_CACHE_BITS];

union step rules_find_step(uintptr_t pc);

/* False if no frame table covers the call that returns to `pc`. */
bool rules_find_row(uintptr_t pc, struct frame_row *row, bool *is_signal_frame);

static inline union step rules_step(uintptr_t pc, uint32_t epoch)
{
	uint64_t key = (pc ^ (uint64_t)epoch << 47) * HASH_MULTIPLIER;
	struct cached_step *cached = &step_cache[(pc ^ pc >> 20) / 4 % (1 << STEP_CACHE_BITS)];
	union step step = { .word = atomic_load_explicit(&cached->step, memory_order_relaxed) };

	if (__builtin_expect(atomic_load_explicit(&cached->proof, memory_order_relaxed) !=
	                             (key ^ step.word),
	                     0)) {
		step = rules_find_step(pc);
		atomic_store_explicit(&cached->step, step.word, memory_order_relaxed);
		atomic_store_explicit(&cached->proof, key ^ step.word, memory_order_relaxed);
	}
	return step;
}

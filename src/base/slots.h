/*
 * slots.h: the arithmetic of log-linear histograms. Each power of two splits into 2^bits slots,
 * and each value below 2^(bits + 1) has a slot of its own. Needs no library: the runtime may use
 * it.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
	SLOT_MAX_BITS = 5
};

struct slot_total {
	uint64_t count, sum;
};

static inline unsigned slot_count(unsigned bits)
{
	return (65 - bits) << bits;
}

/* Of a value that is not 0. BPF has no instruction for it, and clang 14 no stand-in. */
static inline size_t highest_bit(uint64_t value)
{
#ifdef __bpf__
	size_t bit = 0;

	/* The verifier would follow a branch both ways, and all that comes after it 64 times. */
	for (size_t step = 32; step; step /= 2) {
		int64_t negated = -(int64_t)(value >> (bit + step));

		__asm__("" : "+r"(negated));
		bit += negated >> 63 & step;
	}
	return bit;
#else
	return 63 ^ __builtin_clzll(value);
#endif
}

static inline size_t slot_of(uint64_t value, unsigned bits)
{
	size_t shift = highest_bit(value | UINT64_C(1) << bits) - bits;

	return (shift << bits) + (value >> shift);
}

/* The least value in a slot. */
static inline uint64_t slot_floor(unsigned slot, unsigned bits)
{
	unsigned shift = slot >> bits ? (slot >> bits) - 1 : 0;

	return (uint64_t)(slot - (shift << bits)) << shift;
}

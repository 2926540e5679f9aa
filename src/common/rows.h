/*
 * rows.h: one CPU's part of one histogram. The runtime keeps rows in shared memory, and the library
 * in the program's own. Any thread or signal handler may add to one while another reads it.
 *
 * Nearly all values go to the row of the thread's CPU, with no locked instruction. The rest go to a
 * locked row: those of a thread without restartable sequences, and those that would wrap a sum.
 */
#pragma once

#include <stdatomic.h>

#include "arch/arch.h"
#include "protocol/event.h"

/* A row's pairs. Those before the slots count and sum something else than its values. */
enum {
	PAIR_STARTS,
	PAIR_OUTERMOST, /* the calls that are not recursive */
	PAIR_SELF,      /* each call's time, less that of the timed calls within it */
	PAIR_FIRST_SLOT,
};

enum {
	CHUNK_PAGES = CHUNK_SIZE / ARCH_PAGE_SIZE,
	ROW_TRIES = 3 /* of arch_add_on_cpu(), before the locked row takes the value */
};

#define ROW_LOCKED (UINT32_C(1) << 31)

struct row {
	_Atomic uint32_t next; /* in shared memory: as shared.first_rows */
	uint32_t place;        /* the CPU, and perhaps ROW_LOCKED */
	_Atomic uint64_t max;  /* raised before the value is counted */
	_Alignas(16) struct slot_total pairs[];
	/* In a locked row, the upper half of each sum follows. */
};

/* Where the row is that shared memory knows as `name`. */
static inline uint32_t row_chunk(uint32_t name)
{
	return (name - 1) / CHUNK_PAGES;
}

static inline size_t row_offset(uint32_t name)
{
	return (name - 1) % CHUNK_PAGES * ARCH_PAGE_SIZE;
}

static inline unsigned row_pairs(unsigned bits)
{
	return PAIR_FIRST_SLOT + slot_count(bits);
}

static inline size_t row_size(unsigned bits, uint32_t place)
{
	return sizeof(struct row) + row_pairs(bits) * (sizeof(struct slot_total) +
	                                               (place & ROW_LOCKED ? sizeof(uint64_t) : 0));
}

static inline _Atomic uint64_t *row_carries(const struct row *row, unsigned bits)
{
	return (_Atomic uint64_t *)(row->pairs + row_pairs(bits));
}

static inline void row_raise_max(struct row *row, uint64_t value)
{
	uint64_t seen = atomic_load_explicit(&row->max, memory_order_relaxed);

	while (__builtin_expect(seen < value, 0) &&
	       !atomic_compare_exchange_weak(&row->max, &seen, value))
		continue;
}

static inline void row_add_locked(struct row *row, unsigned bits, unsigned pair, uint64_t value)
{
	struct slot_total seen = row->pairs[pair];

	while (!arch_replace_pair(&row->pairs[pair], &seen,
	                          (struct slot_total){ seen.count + 1, seen.sum + value }))
		continue;
	if (seen.sum + value < value)
		atomic_fetch_add(&row_carries(row, bits)[pair], 1);
}

struct wide_slot {
	uint64_t count;
	unsigned __int128 sum;
};

static inline void add_values(struct wide_slot *to, struct wide_slot values)
{
	to->count += values.count;
	to->sum += values.sum;
}

#ifdef ARCH_READS_PAIRS
static inline struct wide_slot row_read(const struct row *row, unsigned bits, uint32_t place,
                                        unsigned pair)
{
	unsigned __int128 carry = place & ROW_LOCKED ? row_carries(row, bits)[pair] : 0;
	struct slot_total slot = arch_read_pair(&row->pairs[pair]);

	return (struct wide_slot){ slot.count, carry << 64 | slot.sum };
}
#endif

static inline uint64_t slot_ceiling(unsigned slot, unsigned bits)
{
	return slot + 1 < slot_count(bits) ? slot_floor(slot + 1, bits) - 1 : UINT64_MAX;
}

/* To the nearest whole number, of a slot that is not empty. A carry may be a moment late. */
static inline uint64_t slot_average(struct wide_slot values, unsigned slot, unsigned bits)
{
	unsigned __int128 average = (values.sum + values.count / 2) / values.count;
	uint64_t floor = slot_floor(slot, bits), ceiling = slot_ceiling(slot, bits);

	return average < floor ? floor : average > ceiling ? ceiling : (uint64_t)average;
}

/*
 * meter.h: this process's way to a histogram's rows in shared memory. A meter lasts for the
 * session, in forked children too. As all of this folder, it takes no lock and may run in a signal
 * handler.
 */
#pragma once

#include "common/rows.h"
#include "runtime/hot.h"

enum {
	MAX_METERS = 1 << 17
};

struct meter {
	uint32_t histogram, bits;
	uint32_t number;            /* below MAX_METERS */
	void *_Atomic keyed_starts; /* see spans.c */
	struct row *_Atomic rows[]; /* by CPU; found when they are first needed */
};

/* Call before each session. */
bool meters_init(void);

/* NULL if there is no memory left. */
struct meter *meter_for(uint32_t histogram, unsigned bits);

/* Zeros that are never freed, or NULL. */
void *meter_allocate(size_t size);

/* Zeros that take memory only where they are written, or NULL. A forked child may get zeros again.
 */
void *map_sparse(size_t size, bool is_inherited);

/* Puts such memory at `*place`, unless another thread was first. Returns what is there. */
void *map_sparse_once(void *_Atomic *place, size_t size, bool is_inherited);

/* That of `cpu`, if it is known yet. `cpus` is that of struct timekeeper. */
static inline struct row *meter_row(struct meter *meter, uint32_t cpus, uint32_t cpu)
{
	return __builtin_expect(cpu < cpus, 1)
	               ? atomic_load_explicit(&meter->rows[cpu], memory_order_acquire)
	               : NULL;
}

/* Each returns whether it was quick. */
bool meter_add(struct meter *meter, uint32_t cpus, unsigned pair, uint64_t value);

static inline bool meter_sample(struct meter *meter, uint32_t cpus, uint64_t value)
{
	return meter_add(meter, cpus, PAIR_FIRST_SLOT + slot_of(value, meter->bits), value);
}

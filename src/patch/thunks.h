/*
 * thunks.h: hands out return thunks, each with a slot for good. The runtime and the library each
 * have banks of their own. Any thread may call it, in a signal handler too.
 */
#pragma once

#include "arch/arch.h"

static inline void *thunk_slot(uintptr_t offset)
{
	return arch_thunks + THUNK_TO_SLOT + offset;
}

/* The slot whose thunk holds `address`, or NULL. */
static inline void *thunk_slot_at(uintptr_t address)
{
	uintptr_t offset = address - (uintptr_t)arch_thunks;

	return offset < THUNK_TO_SLOT ? thunk_slot(offset / SLOT_SIZE * SLOT_SIZE) : NULL;
}

/* A bank is two shelves: number `bank`, and number `BANKS + bank` for thunks that copy a result. */
enum {
	SHELVES = 2 * BANKS
};

static inline uint32_t shelf_start(unsigned shelf)
{
	return shelf % BANKS * BANK_SIZE + shelf / BANKS * PLAIN_SLOTS * SLOT_SIZE;
}

/* The offset of a new slot, whose thunk ends in a jump to `leave`; 0 if there is none. */
uint32_t thunk_take(unsigned shelf, void (*leave)(void));

uint32_t thunks_taken(unsigned shelf);

/* Has the shelf's thunks, which may be running, end in a jump to `leave`. Take none meanwhile. */
bool thunks_redirect(unsigned shelf, void (*leave)(void));

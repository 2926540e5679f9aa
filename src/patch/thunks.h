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

/* The offset of a new slot, whose thunk ends in a jump to `leave`; 0 if there is none. */
uint32_t thunk_take(enum bank bank, void (*leave)(void));

uint32_t thunks_taken(enum bank bank);

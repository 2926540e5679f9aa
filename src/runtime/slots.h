/*
 * slots.h: the table that lets a return be traced with no state per thread.
 * Probes fill and read it.
 */
#pragma once

#include "patch/thunks.h"
#include "runtime/modules.h"

struct arrival {
	uintptr_t onward;
	uint64_t word; /* of the entry event; 0 if there is none */
};

/* As slots_enter(), but leaves the event to be written. */
struct arrival slots_arrive(uintptr_t *return_address, uint32_t probe);

/*
 * For when an unwinder searches for a handler. If a thunk of the exact bank has a caller that
 * catches, libgcc would abort and nongnu libunwind would write to its slot. So such a thunk is
 * taken off the stack, and that call goes untimed.
 */
void slots_make_way_for_catcher(uintptr_t *return_address);

/* The rest is for the loader's thread. */

static inline struct slot *slot_at(uintptr_t offset)
{
	return thunk_slot(offset);
}

/* The slot whose thunk holds `address`, or NULL. */
static inline const struct slot *slot_of_thunk(uintptr_t address)
{
	return thunk_slot_at(address);
}

/* Withdraws the slots of calls from and to a module whose addresses now hold something else. */
void slots_forget(const struct module *module);

/* Has each slot's tag worked out again at its next call. */
void slots_retag(void);

/* The same before a session, to which the returns of calls in progress then mean nothing. */
bool slots_retire(bool has_new_probes);

/* Stops using the bank that nongnu libunwind cannot step through. */
void slots_avoid_skewed_bank(void);

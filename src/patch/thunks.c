#include "patch/thunks.h"

#include "patch/sys.h"

enum {
	BANK_PAGES = BANK_SIZE / ARCH_PAGE_SIZE,
	MAX_THUNK_BATCH = 16, /* pages */
};

/* Slot 0 is never used: it ends every chain. */
static _Atomic uint32_t slots_taken[SHELVES] = { [BANK_EXACT] = 1 };
static atomic_bool thunks_written[SHELVES][BANK_PAGES]; /* by the first page of each batch */

static uint32_t shelf_slots(unsigned shelf)
{
	return shelf < BANKS ? PLAIN_SLOTS : CAPTURING_SLOTS;
}

uint32_t thunks_taken(unsigned shelf)
{
	uint32_t taken = slots_taken[shelf];

	return taken < shelf_slots(shelf) ? taken : shelf_slots(shelf);
}

/*
 * Thunks are written aside, in growing batches, and moved into place in one step. Two threads that
 * both do so put the same code there.
 */
static bool provide_thunk(unsigned shelf, uint32_t index, void (*leave)(void))
{
	uint32_t page = index * SLOT_SIZE / ARCH_PAGE_SIZE;
	uint32_t pages =
		page < MAX_THUNK_BATCH ? 1U << (31 - __builtin_clz(page | 1)) : MAX_THUNK_BATCH;
	uint32_t first = page / pages * pages, size = pages * ARCH_PAGE_SIZE;

	if (thunks_written[shelf][first])
		return true;

	uintptr_t place = (uintptr_t)arch_thunks + shelf_start(shelf) + first * ARCH_PAGE_SIZE;
	uint8_t *code = map_private(0, size, MAP_POPULATE);
	if (!code)
		return false;
	for (uint32_t at = 0; at < size; at += SLOT_SIZE)
		arch_write_thunk(code + at, place + at, leave);
	if (SYS(SYS_mprotect, code, size, PROT_READ | PROT_EXEC) ||
	    SYS(SYS_mremap, code, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, place) < 0) {
		SYS(SYS_munmap, code, size);
		slots_taken[shelf] =
			shelf_slots(shelf); /* Trying again at every call would not help. */
		return false;
	}
	thunks_written[shelf][first] = true;
	return true;
}

bool thunks_redirect(unsigned shelf, void (*leave)(void))
{
	for (uint32_t page = 0; page < BANK_PAGES; page++)
		if (atomic_exchange(&thunks_written[shelf][page], false) &&
		    !provide_thunk(shelf, page * ARCH_PAGE_SIZE / SLOT_SIZE, leave))
			return false;
	return true;
}

uint32_t thunk_take(unsigned shelf, void (*leave)(void))
{
	uint32_t index = thunks_taken(shelf) < shelf_slots(shelf) ? slots_taken[shelf]++
	                                                          : shelf_slots(shelf);

	return index < shelf_slots(shelf) && provide_thunk(shelf, index, leave)
	               ? shelf_start(shelf) + index * SLOT_SIZE
	               : 0;
}

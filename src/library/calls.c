/* calls.c: what happens when a probed function is entered, and when it returns to a thunk. */
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>

#include "library/functions.h"
#include "patch/thunks.h"
#include "unwind/eh_frame.h"

enum {
	BUCKETS = 1 << 14,
	/* Each jump from one probed function to the next needs a thunk of its own. */
	MAX_TAIL_CALLS = 16,
};

/* A function as called from one place. The thunk reads the first three. */
struct slot {
	uintptr_t return_address, target;
	const struct function *function;
	uint32_t next, tail_calls;
};

_Static_assert(sizeof(struct slot) == SLOT_SIZE, "");
_Static_assert(offsetof(struct slot, return_address) == SLOT_RETURN, "");
_Static_assert(offsetof(struct slot, target) == SLOT_TARGET, "");
_Static_assert(offsetof(struct slot, function) == SLOT_TAG, "");

static _Atomic uint32_t buckets[BUCKETS];

extern char nongnu_libunwind __asm__(ARCH_LIBUNWIND_SYMBOL) __attribute__((weak));

/* False if the caller must keep its return address: see arch_thunks. */
static bool choose_bank(uintptr_t return_address, enum bank *bank)
{
	struct dl_find_object module;
	struct fde fde = { .lsda = true };

	if (_dl_find_object((void *)(return_address - 1), &module) != 0)
		return false;

	/* Where a module has gaps, glibc gives the extent of one segment, not the tables' own. */
	struct frame_tables tables = {
		.data = (const uint8_t *)ARCH_PAGE_SIZE,
		.size = INTPTR_MAX - ARCH_PAGE_SIZE,
		.address = ARCH_PAGE_SIZE,
		.header = (uintptr_t)module.dlfo_eh_frame,
	};

	/* gcc gives a static program no index of its tables, so any caller there may catch. */
	if (module.dlfo_eh_frame && !eh_frame_find(&tables, return_address - 1, &fde))
		return false;
	*bank = fde.lsda ? BANK_SKEWED : BANK_EXACT;
	return !fde.lsda || !&nongnu_libunwind;
}

/* The offset of the slot, or 0. */
static uint32_t find_or_add(struct slot draft)
{
	_Atomic uint32_t *bucket = &buckets[(draft.return_address ^ draft.target >> 4) % BUCKETS];
	const struct slot *outer = thunk_slot_at(draft.return_address);
	struct slot *slot;
	enum bank bank;
	uint32_t at;

	for (at = *bucket; at; at = slot->next) {
		slot = thunk_slot(at);
		if (slot->return_address == draft.return_address && slot->target == draft.target &&
		    slot->function == draft.function)
			return at;
	}
	draft.tail_calls = outer ? outer->tail_calls + 1 : 0;
	if (draft.tail_calls > MAX_TAIL_CALLS || !choose_bank(draft.return_address, &bank) ||
	    !(at = thunk_take(bank, arch_callback_return)))
		return 0;
	slot = thunk_slot(at);
	*slot = draft;
	while (!atomic_compare_exchange_weak(bucket, &slot->next, at))
		continue;
	return at;
}

static void run_probes(struct pwire_probe *const *list, struct pwire_call *call)
{
	int saved_errno = errno;

	for (const struct slot *slot; (slot = thunk_slot_at((uintptr_t)call->return_address));)
		call->return_address = (void *)slot->return_address;
	PWIRE_FOR_PROBES_(probe, list)
	((pwire_call_probe *)probe->function)(probe->data, call);
	errno = saved_errno;
}

uintptr_t functions_enter(const struct function *function,
                          const struct arch_call_registers *registers, const uint8_t *vector_state)
{
	struct pwire_call call = { .function = function->address };
	uintptr_t body = function->body;

	/* A probe may call the function that it is on. */
	if (pwire_reader_ && pwire_reader_->state & 1)
		return body;
	arch_describe_call(&call, registers, vector_state, false);
	run_probes(&function->entries, &call);

	uint32_t at = __atomic_load_n(&function->returns, __ATOMIC_RELAXED)
	                      ? find_or_add((struct slot){ registers->return_address, body,
	                                                   function, 0, 0 })
	                      : 0;

	return at ? (uintptr_t)arch_thunks + at : body;
}

void functions_leave(const struct function *function, const struct arch_call_registers *registers,
                     const uint8_t *vector_state)
{
	struct pwire_call call = { .function = function->address };

	arch_describe_call(&call, registers, vector_state, true);
	run_probes(&function->returns, &call);
}

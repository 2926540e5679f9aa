/*
 * hot.h: the state that the probes' assembly reads, and the C that it calls.
 * All of it may run on any thread, in a signal handler, and between any two instructions of itself.
 */
#pragma once

#include <signal.h>
#include <unwind.h>

#include "arch/arch.h"
#include "protocol/shared.h"

#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* One function as called from one return address. Its thunk reads it, so it is never reused. */
struct slot {
	uintptr_t return_address;
	uintptr_t target;
	uint32_t tag;           /* the kind and site of its entry events */
	_Atomic uint32_t probe; /* 0 once the slot is withdrawn */
	uint32_t next;          /* offset of the next slot in its bucket, or 0 */
	uint8_t probe_kind;
	bool caller_may_catch;
	uint8_t event_kind; /* of the tag, as long as that is not stale */
};

/* In slot.probe: no probe finds the slot until its tag has been worked out again. */
#define SLOT_IS_STALE (UINT32_C(1) << 31)

_Static_assert(sizeof(struct slot) == SLOT_SIZE, "");
_Static_assert(offsetof(struct slot, return_address) == SLOT_RETURN, "");
_Static_assert(offsetof(struct slot, target) == SLOT_TARGET, "");
_Static_assert(offsetof(struct slot, tag) == SLOT_TAG, "");
_Static_assert(offsetof(struct slot, probe) == SLOT_PROBE, "");
_Static_assert(offsetof(struct slot, next) == SLOT_NEXT, "");

/* Where this thread's events go, for as long as `generation` is the process's. */
struct cursor {
	struct chunk *chunk;
	uint32_t generation;
};

_Static_assert(offsetof(struct cursor, chunk) == CURSOR_CHUNK, "");
_Static_assert(offsetof(struct cursor, generation) == CURSOR_GENERATION, "");

#define NO_GENERATION UINT32_MAX

extern THREAD_LOCAL struct cursor cursor;
extern _Atomic uint32_t slot_buckets[SLOT_BUCKETS];
extern ptrdiff_t rseq_offset;
extern const _Atomic uint64_t *tick_word;
extern struct arch_probes probes;

/* Does all that an entry probe does, and returns where to go on. */
uintptr_t slots_enter(uintptr_t *return_address, uint32_t probe);

/* The same for a capturing probe, and its return. `call` is the word of the entry. */
uintptr_t captures_enter(uint8_t *saved, uint32_t probe);
void captures_leave(const uint8_t *saved, uint32_t probe, uint64_t call);

void writer_emit(uint64_t word);
/* As writer_emit(), for an event that found no room or was interrupted. */
void writer_overflow(uint64_t word);

/* What the probes of a session that aggregates call instead. */
void meters_enter(uint64_t word, uint64_t owner);
void meters_leave(uint64_t word, uint64_t owner);

void signals_deliver(int signal, siginfo_t *info, ucontext_t *context, unsigned gate,
                     const ucontext_t *kernel_context);

void spawn_lend_thread(void);
int spawn_finish_vfork(int result);

_Unwind_Reason_Code jumps_personality(int version, _Unwind_Action actions,
                                      _Unwind_Exception_Class kind,
                                      struct _Unwind_Exception *exception,
                                      struct _Unwind_Context *context);

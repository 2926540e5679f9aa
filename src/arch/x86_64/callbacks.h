/* callbacks.h: what the library needs in order to probe a function that has a sled. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

/* The gates, which call functions_enter() and functions_leave(). */
void arch_callback_entry(void);
void arch_callback_return(void);

/* As the gates lay them out. */
struct arch_call_registers {
	uint64_t arguments[6], result, scratch[2], flags, frame_pointer, pushed;
	uintptr_t return_address;
};

struct pwire_call;
void arch_describe_call(struct pwire_call *call, const struct arch_call_registers *registers,
                        const uint8_t *vector_state, bool is_return);

bool arch_can_keep_vectors(void);

/* Where a function's sled would be. */
uint8_t *arch_sled_of(void *function);
bool arch_is_sled(const uint8_t *code);

/* Whether it is the whole of a function that does nothing, with room for a jump after it. */
bool arch_is_padded_return(const uint8_t *code);

/* The target of the jump at `code`, or 0 if it is no jump. */
uintptr_t arch_jump_target(const uint8_t *code);

/*
 * gcc's sled is five instructions, so a thread may be in the middle of it when it becomes a jump.
 * These are the places that a jump at `sled` reaches by bytes which are each as good as a nop.
 * Counts from 0, and returns 0 after the last.
 */
uintptr_t arch_harmless_target(uintptr_t sled, unsigned number);

enum {
	ARCH_CALLBACK_STUB_SIZE = 28
};

/* A stub that hands `pointer` to arch_callback_entry(). */
void arch_write_callback_stub(uint8_t *stub, const void *pointer);

#pragma GCC visibility pop

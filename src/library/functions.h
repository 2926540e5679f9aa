/* functions.h: a function that has or has had probes. It is never freed: thunks point to it. */
#pragma once

#include "arch/arch.h"
#include "library/api.h"

struct function {
	void *address;
	struct pwire_probe *entries, *returns;
	_Atomic uintptr_t body; /* runs it as if it had no probe */
	uint8_t *stub;
	uint8_t original[ARCH_JUMP_SIZE];
	struct function *next;
};

/* For the gates. The first returns where to go on. */
uintptr_t functions_enter(const struct function *function,
                          const struct arch_call_registers *registers, const uint8_t *vector_state);
void functions_leave(const struct function *function, const struct arch_call_registers *registers,
                     const uint8_t *vector_state);

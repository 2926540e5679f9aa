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
};

struct call_probes {
	pwire_call_probe *on_entry, *on_return;
	void *data;
};

int functions_check_cpu(void);

/* These return 0 or a negative errno, and use `name` for the message. Call them under the lock. */
int function_add_probes(void *address, struct call_probes probes, const char *name,
                        struct function **probed);
int function_remove_probes(struct function *function, struct call_probes probes, const char *name);

/* Puts a jump at `site`, which leads through the function's probes to `body`. */
int function_divert(struct function *function, uint8_t *site, uintptr_t body, const char *name);

/* For the gates. The first returns where to go on. */
uintptr_t functions_enter(const struct function *function,
                          const struct arch_call_registers *registers, const uint8_t *vector_state);
void functions_leave(const struct function *function, const struct arch_call_registers *registers,
                     const uint8_t *vector_state);

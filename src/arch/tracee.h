/* tracee.h: the registers of a thread that ptrace has stopped, and the frames of its signals. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "arch/x86_64/tracee.h"

/* Where it goes on, which is the instruction of a system call that is to be restarted. */
uint64_t arch_resume_pc(const struct arch_registers *registers);
void arch_set_resume_pc(struct arch_registers *registers, uint64_t pc);

uint64_t arch_stack_pointer(const struct arch_registers *registers);
uint64_t arch_thread_pointer(const struct arch_registers *registers);

/* The system call that it is entering or leaving. The number is negative if there is none. */
int64_t *arch_syscall_number(struct arch_registers *registers);
int64_t *arch_syscall_result(struct arch_registers *registers);
uint64_t *arch_syscall_argument(struct arch_registers *registers, unsigned index);

/* Results that the kernel turns into a restart, unless a signal's handler gets in between. */
enum {
	RESTART_IF_ASKED = -512,
	RESTART_ALWAYS = -513,
	RESTART_UNLESS_HANDLED = -514,
	RESTART_WITH_REST = -516,
};

bool arch_will_restart(const struct arch_registers *registers);

/* All that a signal would save. `vectors` is the register set ARCH_VECTOR_REGISTERS. */
struct arch_thread_state {
	struct arch_registers registers;
	uint64_t mask;
	unsigned vectors_kind; /* the register set that they are */
	size_t vectors_size;
	uint8_t vectors[ARCH_MAX_VECTORS_SIZE];
};

struct arch_forged_call {
	uint64_t function, arguments[2];
	uint64_t sigreturn; /* the address of ARCH_SIGRETURN_CODE */
	uint64_t stack;     /* its frame takes the ARCH_MAX_FRAME_SIZE bytes from here, or fewer */
};

/*
 * Writes a signal's frame to `frame`, and returns its size. With `registers` the thread calls the
 * function as it would a handler, and returns to `state` with no help from anyone.
 */
size_t arch_forge_call(const struct arch_thread_state *state, const struct arch_forged_call *call,
                       uint8_t *frame, struct arch_registers *registers);

/* Where in such a frame the result of the system call lies that the thread returns from. */
size_t arch_frame_result_at(void);

struct arch_interruption {
	uint64_t pc, mask;
};

/* Whether a signal's frame starts at `words`, ARCH_SIGNAL_FRAME_WORDS that lie at `address`. */
bool arch_is_signal_frame(const uint64_t *words, uint64_t address, struct arch_interruption *found);

/* tracee.h: the types and numbers behind arch/tracee.h. */
#pragma once

#include <elf.h>
#include <sys/user.h>

#include "arch/x86_64/layout.h"

struct arch_registers {
	struct user_regs_struct user; /* the register set NT_PRSTATUS */
};

/* How libc returns from a signal handler. */
#define ARCH_SIGRETURN_CODE "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"

enum {
	ARCH_VECTOR_REGISTERS = NT_X86_XSTATE, /* or NT_PRFPREG, if the CPU lacks XSAVE */
	ARCH_MAX_VECTORS_SIZE = 16 << 10,
	ARCH_MAX_FRAME_SIZE = ARCH_MAX_VECTORS_SIZE + 1024,
	ARCH_SIGNAL_FRAME_WORDS = 39,
	ARCH_RED_ZONE = RED_ZONE,
	ARCH_FRAME_ALIGNMENT = 64,
};

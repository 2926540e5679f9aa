/* abi.h: the names and numbers by which ELF files and frame tables know x86-64. */
#pragma once

#include <elf.h>

#define ARCH_NAME "x86-64"
#define ARCH_LOADER_NAME "ld-linux-x86-64.so.2"
#define ARCH_LOADER_PATH "/lib64/" ARCH_LOADER_NAME
#define ARCH_LIBUNWIND_SYMBOL "_ULx86_64_step"
#define ARCH_LIBUNWIND_GETCONTEXT "Ux86_64_getcontext"

enum {
	ARCH_ELF_MACHINE = EM_X86_64,
	ARCH_RELOCATION_RELATIVE = R_X86_64_RELATIVE,
	ARCH_RELOCATION_PLT_SLOT = R_X86_64_JUMP_SLOT,
	ARCH_RELOCATION_GOT_SLOT = R_X86_64_GLOB_DAT,

	ARCH_DWARF_FRAME_POINTER = 6,
	ARCH_DWARF_STACK_POINTER = 7,
	ARCH_DWARF_PC = 16,
	/* At a function's entry, the CFA is this far above the stack pointer and return address. */
	ARCH_ENTRY_FRAME_SIZE = 8,

	ARCH_JUMP_SIZE = 5,
	ARCH_SHORT_JUMP_SIZE = 2,
	ARCH_SHORT_JUMP_REACH = 127, /* either way, from the end of the jump */
	ARCH_STUB_ALIGNMENT = 16,
	ARCH_TRAP_BYTE = 0xcc,
	/* With any bytes after it, an instruction as long as a jump that changes only the flags. */
	ARCH_SKIP_OPCODE = 0xa9,
	ARCH_FETCH_SIZE = 16, /* an aligned block of code that a core sees all of at once */
};

#include <string.h>

#include "arch/arch.h"

enum {
	PC_COLUMN = 16
};

struct code {
	uint8_t *out;
	uintptr_t address; /* where `out` will be when it runs */
};

static void put(struct code *code, const void *bytes, size_t size)
{
	memcpy(code->out, bytes, size);
	code->out += size;
	code->address += size;
}

static void put_relative(struct code *code, const char *opcode, uintptr_t to)
{
	put(code, opcode, strlen(opcode));
	put(code, &(int32_t){ to - code->address - sizeof(int32_t) }, sizeof(int32_t));
}

/* The frame table in thunks.S depends on the length of each instruction. */
void arch_write_thunk(uint8_t *out, uintptr_t address, void (*leave)(void))
{
	struct code code = { out, address };
	uintptr_t slot = address + THUNK_TO_SLOT;

	put(&code, "\x48\x8d\x64\x24\x08", 5);               /* lea */
	put_relative(&code, "\xff\x15", slot + SLOT_TARGET); /* call */
	put_relative(&code, "\xff\x35", slot + SLOT_RETURN); /* push */
	put_relative(&code, "\xff\x35", slot + SLOT_TAG);    /* push */
	put_relative(&code, "\xe9", (uintptr_t)leave);       /* jmp */
}

static bool is_in_thunk(uintptr_t address)
{
	return address - (uintptr_t)arch_thunks < THUNK_TO_SLOT;
}

/* The layouts are private, but in any other no thunk's address is found where the pc should be. */
uintptr_t *arch_thunk_frame(void *context)
{
	struct {
		uintptr_t *registers[18], *frame_address, pc;
	} *libgcc = context;
	const struct {
		uintptr_t *address_space[2], *frame_address, pc;
	} *nongnu = context;

	if (is_in_thunk(libgcc->pc)) {
		/* It has yet to read the pc for the thunk's frame table, and would look on the
		 * stack. */
		libgcc->registers[PC_COLUMN] = &libgcc->pc;
		return libgcc->frame_address - 1;
	}
	return is_in_thunk(nongnu->pc) ? nongnu->frame_address - 1 : NULL;
}

#include <string.h>

#include "arch/arch.h"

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

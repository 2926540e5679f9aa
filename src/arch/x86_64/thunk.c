#include <string.h>

#include "arch/arch.h"

static uint8_t *put_relative(uint8_t *out, const char *opcode, uintptr_t to)
{
	while (*opcode)
		*out++ = *opcode++;

	int32_t distance = to - ((uintptr_t)out + sizeof(distance));
	memcpy(out, &distance, sizeof(distance));
	return out + sizeof(distance);
}

/* The frame table in thunks.S depends on the length of each instruction. */
void arch_write_thunk(uint8_t *thunk, void (*leave)(void))
{
	static const uint8_t drop_return_address[] = { 0x48, 0x8d, 0x64, 0x24, 0x08 }; /* lea */
	uintptr_t slot = (uintptr_t)thunk + THUNK_TO_SLOT;
	uint8_t *out = thunk + sizeof(drop_return_address);

	memcpy(thunk, drop_return_address, sizeof(drop_return_address));
	out = put_relative(out, "\xff\x15", slot + SLOT_TARGET); /* call */
	out = put_relative(out, "\xff\x35", slot + SLOT_RETURN); /* push */
	out = put_relative(out, "\xff\x35", slot + SLOT_TAG);    /* push */
	put_relative(out, "\xe9", (uintptr_t)leave);             /* jmp */
}

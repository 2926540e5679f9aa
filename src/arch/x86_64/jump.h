/* jump.h: the jumps that the library writes over nops, with no planner to make them. */
#pragma once

#include <stdint.h>

/* The nop that is as long as a jump. */
#define ARCH_JUMP_NOP "\x0f\x1f\x44\x00\x00"

/* The five bytes of a jump that will lie at `from`. */
static inline void arch_write_jump(uint8_t *out, uintptr_t from, uintptr_t to)
{
	int32_t distance = to - (from + 1 + sizeof(distance));

	*out = 0xe9;
	__builtin_memcpy(out + 1, &distance, sizeof(distance));
}

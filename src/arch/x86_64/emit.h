/* emit.h: the pieces from which emit.c and relocate.c put snippets together. */
#pragma once

#include "arch/code.h"

enum {
	OPCODE_LEA = 0x8d,
	OPCODE_CALL = 0xe8,
	OPCODE_JUMP = 0xe9,
	OPCODE_SHORT_JUMP = 0xeb,
};

void put_bytes(struct snippet *out, const void *bytes, size_t size);

#define PUT(out, ...) put_bytes(out, (uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ }))

/* The 32-bit distance to `place` from the end of the instruction, which has `rest` more bytes. */
void put_distance_to_place(struct snippet *out, uint32_t place, size_t rest);
void put_distance_to_address(struct snippet *out, uint64_t address, size_t rest);

/* The 64 bits that `address` has once its module is loaded. */
void put_address(struct snippet *out, uint64_t address);

/* What comes next stands for the module offset `origin`, with the stack pointer `shift` lower. */
void put_step(struct snippet *out, uint32_t origin, int16_t shift);

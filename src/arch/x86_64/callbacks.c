#include <cpuid.h>
#include <probewire/call.h>
#include <string.h>

#include "arch/arch.h"

enum {
	FIRST_VECTOR = 160, /* where xsave puts xmm0 */
	VECTOR_SIZE = 16,
};

void arch_describe_call(struct pwire_call *call, const struct arch_call_registers *registers,
                        const uint8_t *vector_state, bool is_return)
{
	call->return_address = (void *)registers->return_address;
	if (is_return) {
		call->integers[0] = registers->result;
		call->integers[1] = registers->arguments[2];
	} else {
		memcpy(call->integers, registers->arguments, sizeof(call->integers));
	}
	for (size_t i = 0; i < sizeof(call->reals) / sizeof(double); i++)
		memcpy(&call->reals[i], vector_state + FIRST_VECTOR + i * VECTOR_SIZE,
		       sizeof(double));
}

bool arch_can_keep_vectors(void)
{
	unsigned a, b, c, d;

	return __get_cpuid(1, &a, &b, &c, &d) && c & bit_OSXSAVE;
}

uint8_t *arch_sled_of(void *function)
{
	static const uint8_t entry_mark[] = { 0xf3, 0x0f, 0x1e, 0xfa }; /* endbr64 */

	return (uint8_t *)function +
	       (memcmp(function, entry_mark, sizeof(entry_mark)) == 0 ? sizeof(entry_mark) : 0);
}

bool arch_is_sled(const uint8_t *code)
{
	return memcmp(code, "\x90\x90\x90\x90\x90", ARCH_JUMP_SIZE) == 0 ||
	       (memcmp(code, "\x0f\x1f\x44\x00", 4) == 0 && (code[4] == 0 || code[4] == 8));
}

bool arch_is_padded_return(const uint8_t *code)
{
	/* What the longer nops start with, and int3. */
	return code[0] == 0xc3 &&
	       (memcmp(code + 1, "\x0f\x1f", 2) == 0 || memcmp(code + 1, "\x66\x66", 2) == 0 ||
	        memcmp(code + 1, "\x66\x2e", 2) == 0 || memcmp(code + 1, "\xcc\xcc", 2) == 0);
}

uintptr_t arch_jump_target(const uint8_t *code)
{
	int32_t distance;

	memcpy(&distance, code + 1, sizeof(distance));
	return *code == 0xe9 ? (uintptr_t)code + ARCH_JUMP_SIZE + distance : 0;
}

uintptr_t arch_harmless_target(uintptr_t sled, unsigned number)
{
	/*
	 * nop, cld, stc, clc and cmc, and then the segment prefixes that mean nothing in 64 bits.
	 */
	static const uint8_t bytes[] = { 0x90, 0xfc, 0xf9, 0xf8, 0xf5, 0x3e, 0x36, 0x2e, 0x26 };
	uint32_t distance = bytes[0];

	for (int shift = 8; shift < 32; shift += 8, number /= sizeof(bytes))
		distance |= (uint32_t)bytes[number % sizeof(bytes)] << shift;
	return number ? 0 : sled + ARCH_JUMP_SIZE + (int32_t)distance;
}

void arch_write_callback_stub(uint8_t *stub, const void *pointer)
{
	static const uint8_t code[] = {
		0xff, 0x35, 6, 0, 0, 0, /* push the first word after the code */
		0xff, 0x25, 8, 0, 0, 0, /* jump through the second */
	};
	const void *words[] = { pointer, (const void *)arch_callback_entry };

	memcpy(mempcpy(stub, code, sizeof(code)), words, sizeof(words));
}

/* registers.c: follows a value from register to register, which takes a full decoding. */
#include <Zydis/Zydis.h>

#include "arch/code.h"

#define BIT(name) (1U << (ZYDIS_REGISTER_##name - ZYDIS_REGISTER_RAX))

enum {
	ARGUMENTS = BIT(RDI) | BIT(RSI) | BIT(RDX) | BIT(RCX) | BIT(R8) | BIT(R9),
	RESULTS = BIT(RAX) | BIT(RDX),
	KEPT_BY_CALLS = BIT(RBX) | BIT(RBP) | BIT(R12) | BIT(R13) | BIT(R14) | BIT(R15),
};

static uint32_t bit_of(ZydisRegister part)
{
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);

	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return 0;
	return 1U << (whole - ZYDIS_REGISTER_RAX);
}

struct register_use {
	uint32_t read, overwritten;
};

static struct register_use registers_of(const ZydisDecodedInstruction *zydis,
                                        const ZydisDecodedOperand *operands)
{
	struct register_use use = { 0 };

	for (const ZydisDecodedOperand *it = operands; it < operands + zydis->operand_count; it++) {
		if (it->type == ZYDIS_OPERAND_TYPE_MEMORY)
			use.read |= bit_of(it->mem.base) | bit_of(it->mem.index);
		if (it->type != ZYDIS_OPERAND_TYPE_REGISTER)
			continue;
		if (it->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
			use.read |= bit_of(it->reg.value);
		/* Compilers take no notice of what is left above a narrow result. */
		if (it->actions & ZYDIS_OPERAND_ACTION_WRITE)
			use.overwritten |= bit_of(it->reg.value);
	}
	return use;
}

/* `target` is the holder that it goes through, or 0. */
static enum value_use leave_with(const struct instruction *in, uint32_t *holders, uint32_t target)
{
	uint32_t handed_over = *holders & ~target & (in->flow == FLOW_RETURN ? RESULTS : ARGUMENTS);

	/* gcc relies on any register that it knows a direct callee to leave alone. */
	if (!in->is_direct)
		*holders &= KEPT_BY_CALLS;
	if (handed_over)
		return VALUE_ESCAPES;
	return target ? VALUE_CALLED : VALUE_UNUSED;
}

enum value_use instruction_follow_value(const struct instruction *in, bool leaves_function,
                                        uint32_t *holders)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction zydis;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, in->bytes, in->size, &zydis, operands)))
		return VALUE_ESCAPES;

	struct register_use use = registers_of(&zydis, operands);
	bool is_read = use.read & *holders && !in->is_nop;
	bool is_on_register =
		zydis.operand_count && operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER;
	bool is_between_registers = is_on_register && zydis.operand_count_visible == 2 &&
	                            operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;

	if (is_read && is_on_register && (in->flow == FLOW_CALL || in->flow == FLOW_JUMP))
		return leave_with(in, holders, bit_of(operands[0].reg.value));
	if (is_read && is_between_registers && zydis.mnemonic == ZYDIS_MNEMONIC_MOV &&
	    zydis.operand_width == 64) {
		*holders |= use.overwritten;
		return VALUE_UNUSED;
	}
	if (is_read && !(is_between_registers && zydis.mnemonic == ZYDIS_MNEMONIC_XOR &&
	                 operands[0].reg.value == operands[1].reg.value))
		return VALUE_ESCAPES;
	if (leaves_function)
		return leave_with(in, holders, 0);
	*holders &= ~use.overwritten;
	return VALUE_UNUSED;
}

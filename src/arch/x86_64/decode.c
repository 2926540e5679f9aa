/* decode.c: boils Zydis's raw fields down to what the planner asks. Operands are never decoded. */
#include <Zydis/Zydis.h>

#include "arch/code.h"

enum {
	MOD_REGISTER = 3,
	RM_HAS_SIB = 4,
	REGISTER_SP = 4,
	REGISTER_BP = 5,
	NO_INDEX = 4,
	OPCODE_LOAD = 0x8b,
};

static ZydisDecoder decoder;

__attribute__((constructor)) static void set_up_decoder(void)
{
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
}

struct decoded {
	ZydisDecodedInstruction zydis;
	ZydisDecoderContext context;
};

static unsigned rm_register(const struct decoded *in)
{
	return in->zydis.raw.modrm.rm | in->context.vector_unified.B << 3;
}

static unsigned reg_register(const struct decoded *in)
{
	return in->zydis.raw.modrm.reg | in->context.vector_unified.R << 3;
}

static bool touches_memory(const ZydisDecodedInstruction *zydis)
{
	/* A locked access to the top of the stack is how compilers spell a fence. */
	return zydis->mnemonic != ZYDIS_MNEMONIC_LEA && zydis->mnemonic != ZYDIS_MNEMONIC_NOP &&
	       !(zydis->raw.prefix_count && zydis->raw.prefixes[0].value == 0xf0);
}

static void read_memory_operand(const struct decoded *in, struct instruction *out)
{
	const ZydisDecodedInstructionRaw *raw = &in->zydis.raw;
	bool has_sib = raw->modrm.rm == RM_HAS_SIB;
	bool has_index = has_sib && (raw->sib.index != NO_INDEX || in->context.vector_unified.X);
	unsigned base = (has_sib ? raw->sib.base : raw->modrm.rm) | in->context.vector_unified.B
	                                                                    << 3;
	bool has_base = raw->modrm.mod != 0 || (base & 7) != REGISTER_BP;
	bool is_scaled =
		in->zydis.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX && raw->disp.size == 8;

	if (!has_base && !has_sib) {
		out->reference = out->address + out->size + raw->disp.value;
		out->field = raw->disp.offset;
		out->takes_address = !touches_memory(&in->zydis);
		out->is_fixed |= in->zydis.address_width != 64;
		if (in->zydis.mnemonic == ZYDIS_MNEMONIC_MOV && in->zydis.opcode == OPCODE_LOAD &&
		    raw->rex.W && raw->prefix_count == 1)
			out->loaded_register = 1U << reg_register(in);
	} else if (!has_base) {
		out->constants[1] = raw->disp.value;
	} else if (base == REGISTER_SP && out->flow == FLOW_CALL) {
		out->is_fixed = true; /* A moved call pushes before it reads its operand. */
	} else if ((base == REGISTER_SP || base == REGISTER_BP) && !has_index && !is_scaled &&
	           touches_memory(&in->zydis)) {
		out->stack_base = base == REGISTER_SP ? BASE_STACK_POINTER : BASE_FRAME_POINTER;
		out->stack_offset = raw->disp.value;
	}
}

static void read_register_operands(const struct decoded *in, struct instruction *out)
{
	const ZydisDecodedInstruction *zydis = &in->zydis;
	int64_t immediate = zydis->raw.imm[0].value.s;

	if (zydis->mnemonic == ZYDIS_MNEMONIC_SUB && rm_register(in) == REGISTER_SP)
		out->stack_growth = (int32_t)immediate;
	else if (zydis->mnemonic == ZYDIS_MNEMONIC_ADD && rm_register(in) == REGISTER_SP)
		out->stack_growth = (int32_t)-immediate;
	else if (zydis->mnemonic == ZYDIS_MNEMONIC_MOV && zydis->opcode == OPCODE_LOAD)
		out->sets_frame_pointer =
			reg_register(in) == REGISTER_BP && rm_register(in) == REGISTER_SP;
	else if (zydis->mnemonic == ZYDIS_MNEMONIC_MOV)
		out->sets_frame_pointer =
			reg_register(in) == REGISTER_SP && rm_register(in) == REGISTER_BP;
}

static void read_mnemonic(const ZydisDecodedInstruction *zydis, struct instruction *out)
{
	bool is_far = zydis->opcode == 0xff && zydis->raw.modrm.reg & 1;

	switch (zydis->mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
	case ZYDIS_MNEMONIC_JMP:
		out->flow = zydis->mnemonic == ZYDIS_MNEMONIC_CALL ? FLOW_CALL : FLOW_JUMP;
		out->is_fixed = is_far;
		break;
	case ZYDIS_MNEMONIC_RET:
		out->flow = FLOW_RETURN;
		break;
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_INT3:
		out->flow = FLOW_TRAP;
		out->is_padding = zydis->mnemonic == ZYDIS_MNEMONIC_INT3;
		break;
	case ZYDIS_MNEMONIC_NOP:
		out->is_nop = out->is_padding = true;
		break;
	case ZYDIS_MNEMONIC_ENDBR64:
		out->is_entry_mark = true;
		break;
	case ZYDIS_MNEMONIC_XBEGIN:
		out->is_fixed = true;
		break;
	case ZYDIS_MNEMONIC_PUSH:
	case ZYDIS_MNEMONIC_PUSHFQ:
		out->stack_growth = 8;
		break;
	case ZYDIS_MNEMONIC_POP:
	case ZYDIS_MNEMONIC_POPFQ:
		out->stack_growth = -8;
		out->stack_base = BASE_STACK_POINTER;
		break;
	default:
		break;
	}
}

bool instruction_decode(struct bytes code, uint64_t address, struct instruction *out)
{
	struct decoded in;
	const ZydisDecodedInstructionRaw *raw = &in.zydis.raw;

	if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, &in.context, code.at,
	                                                bytes_left(&code), &in.zydis)))
		return false;

	*out = (struct instruction){ .address = address,
		                     .bytes = code.at,
		                     .size = in.zydis.length };
	read_mnemonic(&in.zydis, out);
	if (raw->imm[0].is_relative) {
		out->is_direct = true;
		out->target = address + out->size + raw->imm[0].value.s;
		out->field = raw->imm[0].offset;
		if (out->flow == FLOW_NEXT)
			out->flow = FLOW_BRANCH;
	} else if (raw->imm[0].size >= 32) {
		out->constants[0] = raw->imm[0].value.u;
	}
	if (raw->modrm.offset) {
		out->form_offset = raw->modrm.offset;
		if (raw->modrm.mod == MOD_REGISTER)
			read_register_operands(&in, out);
		else
			read_memory_operand(&in, out);
	}
	return true;
}

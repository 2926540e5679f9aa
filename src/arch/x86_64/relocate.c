/* relocate.c: rewrites one instruction so that it means the same in the stub area. */
#include "arch/x86_64/emit.h"

enum {
	MODRM_REG_MASK = 0x38,
	MODRM_REG_JUMP = 0x20, /* ff /4, where a call is ff /2 */
	DISTANCE_SIZE = 4,
};

static void put_step_at(struct snippet *out, uint64_t address, int16_t stack_shift)
{
	put_step(out, address - out->module_start, stack_shift);
}

static void put_copy(struct snippet *out, const struct instruction *in)
{
	if (!in->reference) {
		put_bytes(out, in->bytes, in->size);
		return;
	}

	size_t rest = in->size - in->field - DISTANCE_SIZE;

	put_bytes(out, in->bytes, in->field);
	put_distance_to_address(out, in->reference, rest);
	put_bytes(out, in->bytes + in->size - rest, rest);
}

static void move_branch(struct snippet *out, const struct instruction *in, uint32_t place)
{
	uint8_t opcode = in->bytes[in->field - 1];

	if ((opcode & 0xf0) != 0xe0) { /* jcc, short or long */
		PUT(out, 0x0f, 0x80 | (opcode & 0x0f));
		put_distance_to_place(out, place, 0);
		return;
	}
	/* loop and jrcxz have no long form: they hop to a long jump, which is otherwise skipped. */
	put_bytes(out, in->bytes, in->field);
	PUT(out, ARCH_SHORT_JUMP_SIZE);
	put_step_at(out, in->address + in->size, 0);
	PUT(out, OPCODE_SHORT_JUMP, ARCH_JUMP_SIZE);
	put_step_at(out, in->target, 0);
	emit_jump(out, place);
}

/*
 * The callee must see the original return address, which has the frame table entry and landing
 * pads. The call to nowhere gives the CPU's return predictor an entry for the callee's return to
 * use up; without it, every return further up the stack would be mispredicted.
 */
static void move_call(struct snippet *out, const struct instruction *in, uint32_t place)
{
	uint8_t jump_size = place == PLACE_UNCHANGED ? in->size : ARCH_JUMP_SIZE;

	PUT(out, OPCODE_CALL, 1, 0, 0, 0, ARCH_TRAP_BYTE);
	put_step_at(out, in->address, 8);
	PUT(out, 0x48, 0x8d, 0x64, 0x24, 0x08); /* lea 8(%rsp), %rsp */
	put_step_at(out, in->address, 0);
	PUT(out, 0xff, 0x35, jump_size, 0, 0, 0); /* push the address that follows the jump */
	put_step_at(out, in->address, 8);
	if (place == PLACE_UNCHANGED) {
		uint8_t *modrm = out->bytes + out->size + in->form_offset;

		put_copy(out, in);
		*modrm = (*modrm & ~MODRM_REG_MASK) | MODRM_REG_JUMP;
	} else {
		emit_jump(out, place);
	}
	put_address(out, in->address + in->size);
}

static void move_load(struct snippet *out, const struct instruction *in, uint32_t place)
{
	PUT(out, in->bytes[0], OPCODE_LEA, in->bytes[in->form_offset]);
	put_distance_to_place(out, place, 0);
}

void emit_moved(struct snippet *out, const struct instruction *in, uint32_t place)
{
	if (place == PLACE_UNCHANGED && in->is_direct)
		place = (in->target - out->module_start) & ~PLACE_IN_STUBS;

	if (in->flow == FLOW_CALL)
		move_call(out, in, place);
	else if (in->flow == FLOW_BRANCH)
		move_branch(out, in, place);
	else if (place == PLACE_UNCHANGED)
		put_copy(out, in);
	else if (in->loaded_register)
		move_load(out, in, place);
	else
		emit_jump(out, place);
}

#include "arch/x86_64/emit.h"

#include <string.h>

#include "arch/x86_64/layout.h"

void put_bytes(struct snippet *out, const void *bytes, size_t size)
{
	memcpy(out->bytes + out->size, bytes, size);
	out->size += size;
}

static void put_fixup(struct snippet *out, enum fixup_kind kind)
{
	out->fixups[out->fixup_count++] = (struct plan_fixup){ out->at + out->size, kind };
}

static void put_distance(struct snippet *out, uint32_t offset, size_t rest)
{
	uint32_t distance = offset - (out->at + out->size + sizeof(distance) + rest);

	put_bytes(out, &distance, sizeof(distance));
}

void put_distance_to_address(struct snippet *out, uint64_t address, size_t rest)
{
	put_fixup(out, FIXUP_TO_MODULE);
	put_distance(out, address - out->module_start, rest);
}

void put_distance_to_place(struct snippet *out, uint32_t place, size_t rest)
{
	if (place & PLACE_IN_STUBS)
		put_distance(out, place & ~PLACE_IN_STUBS, rest);
	else
		put_distance_to_address(out, out->module_start + place, rest);
}

void put_address(struct snippet *out, uint64_t address)
{
	uint64_t offset = address - out->module_start;

	put_fixup(out, FIXUP_ADDRESS);
	put_bytes(out, &offset, sizeof(offset));
}

void emit_entry_jump(struct snippet *out, enum runtime_entry entry)
{
	PUT(out, 0xff, 0x25); /* jmp *entry(%rip) */
	put_distance(out, entry * sizeof(uint64_t), 0);
}

void emit_probe(struct snippet *out, uint32_t probe, enum runtime_entry entry)
{
	PUT(out, 0xc7, 0x44, 0x24, 0xf8); /* movl $probe, -8(%rsp) */
	put_fixup(out, FIXUP_PROBE_ID);
	put_bytes(out, &probe, sizeof(probe));
	emit_entry_jump(out, entry);
}

void emit_allocator_hook(struct snippet *out, uint32_t body, uint64_t usable_size,
                         struct allocator_traits traits)
{
	PUT(out, 0x4c, 0x89, 0x5c, 0x24, 0xf8);    /* mov %r11, -8(%rsp) */
	PUT(out, 0x4c, 0x8d, 0x1d, 0x06, 0, 0, 0); /* lea past the jump(%rip), %r11 */
	emit_entry_jump(out, ENTRY_ALLOCATOR);

	uint32_t end = out->at + out->size + sizeof(struct allocator_hook);

	put_distance_to_place(out, body == BODY_FOLLOWS ? end | PLACE_IN_STUBS : body, 0);
	put_distance_to_address(out, usable_size ?: out->module_start, 0);
	put_bytes(out, &traits, sizeof(traits));
}

void put_step(struct snippet *out, uint32_t origin, int16_t shift)
{
	out->steps[out->step_count++] =
		(struct plan_origin){ out->at + out->size, origin, shift, 0 };
}

/* usdt.S depends on all of this. */
void emit_usdt(struct snippet *out, uint32_t record, uint32_t origin)
{
	PUT(out, 0x48, 0x8d, 0x64, 0x24, 0x100 - RED_ZONE); /* lea -128(%rsp), %rsp */
	put_step(out, origin, RED_ZONE);
	PUT(out, 0xff, 0x35); /* push record.return_address(%rip) */
	put_distance(out, record, 0);
	put_step(out, origin, RED_ZONE + 8);
	PUT(out, 0xff, 0x15); /* call *entry(%rip) */
	put_distance(out, ENTRY_USDT * sizeof(uint64_t), 0);
	PUT(out, 0x0f, 0x1f, 0x05); /* nopl record(%rip) */
	put_distance(out, record, 0);
	PUT(out, 0x48, 0x8d, 0xa4, 0x24, RED_ZONE + 8, 0, 0, 0); /* lea 136(%rsp), %rsp */
}

void emit_jump(struct snippet *out, uint32_t place)
{
	PUT(out, OPCODE_JUMP);
	put_distance_to_place(out, place, 0);
}

void emit_slot_jump(struct snippet *out, uint64_t slot)
{
	PUT(out, 0xff, 0x25); /* jmp *slot(%rip) */
	put_distance_to_address(out, slot, 0);
}

/* Prefixes that mean nothing here stretch the branch to `size` bytes. */
static void patch_with_branch(struct plan_patch *patch, uint8_t opcode, uint32_t stub, size_t size)
{
	uint32_t distance = stub - (patch->at + size);

	patch->written_size = size;
	patch->link = size - sizeof(distance);
	memset(patch->written, 0x2e, patch->link - 1);
	patch->written[patch->link - 1] = opcode;
	memcpy(patch->written + patch->link, &distance, sizeof(distance));
}

void patch_with_jump(struct plan_patch *patch, uint32_t stub)
{
	patch_with_branch(patch, OPCODE_JUMP, stub, ARCH_JUMP_SIZE);
}

void patch_with_call(struct plan_patch *patch, uint32_t stub, size_t size)
{
	patch_with_branch(patch, OPCODE_CALL, stub, size);
}

void patch_with_address(struct plan_patch *patch, uint32_t stub, const struct instruction *load)
{
	patch_with_branch(patch, 0, stub, load->size);
	memcpy(patch->written, load->bytes, load->field);
	patch->written[load->form_offset - 1] = OPCODE_LEA;
}

void patch_with_short_jump(struct plan_patch *patch, uint32_t module_offset)
{
	patch->written_size = ARCH_SHORT_JUMP_SIZE;
	patch->written[0] = OPCODE_SHORT_JUMP;
	patch->written[1] = module_offset - (patch->at + ARCH_SHORT_JUMP_SIZE);
}

void patch_with_nop(struct plan_patch *patch, size_t size)
{
	static const uint8_t nop[] = { 0x66, 0x66, 0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00 };

	patch->written_size = size;
	memcpy(patch->written, nop + sizeof(nop) - size, size);
}

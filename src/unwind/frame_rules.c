#include "unwind/frame_rules.h"

#include <dwarf.h>

static struct frame_rule rule_of(enum frame_rule_kind kind, uint64_t base, int64_t offset)
{
	if (base > UINT8_MAX || offset != (int32_t)offset)
		return (struct frame_rule){ .kind = RULE_UNKNOWN };
	return (struct frame_rule){ .kind = kind, .base = base, .offset = offset };
}

static struct frame_rule *column_in(const struct frame_rules *rules, struct frame_row *row,
                                    uint64_t column)
{
	if (column == rules->fde->cie.return_column)
		return &row->return_address;
	return column == rules->frame_pointer_column ? &row->frame_pointer : NULL;
}

static void set_rule(struct frame_rules *rules, uint64_t column, struct frame_rule rule)
{
	struct frame_rule *slot = column_in(rules, &rules->row, column);

	if (slot)
		*slot = rule;
}

static void restore_rule(struct frame_rules *rules, uint64_t column)
{
	const struct frame_rule *initial = column_in(rules, &rules->initial, column);

	if (initial)
		set_rule(rules, column, *initial);
}

static int64_t scaled(const struct frame_rules *rules, uint64_t factored)
{
	return (int64_t)(factored * (uint64_t)rules->fde->cie.data_factor);
}

/* Knows `register + offset`, perhaps dereferenced; `yields_address` is one more dereference. */
static struct frame_rule take_expression(struct bytes *program, bool yields_address)
{
	struct bytes in = take_bytes(program, take_varint(program));
	uint64_t base = take_uint(&in, 1) - DW_OP_breg0;
	int64_t offset = take_signed_varint(&in);
	unsigned loads = yields_address;

	if (bytes_left(&in) == 1 && *in.at == DW_OP_deref) {
		take_bytes(&in, 1);
		loads++;
	}
	if (in.overrun || bytes_left(&in) || base > DW_OP_breg31 - DW_OP_breg0 || loads > 1)
		return rule_of(RULE_UNKNOWN, 0, 0);
	return rule_of(loads ? RULE_AT_REGISTER : RULE_REGISTER, base, offset);
}

static struct frame_rule take_register_rule(struct frame_rules *rules, uint8_t opcode)
{
	struct bytes *in = &rules->program;

	switch (opcode) {
	case DW_CFA_offset_extended:
		return rule_of(RULE_AT_CFA, 0, scaled(rules, take_varint(in)));
	case DW_CFA_offset_extended_sf:
		return rule_of(RULE_AT_CFA, 0, scaled(rules, take_signed_varint(in)));
	case DW_CFA_GNU_negative_offset_extended:
		return rule_of(RULE_AT_CFA, 0, scaled(rules, -take_varint(in)));
	case DW_CFA_undefined:
		return rule_of(RULE_UNDEFINED, 0, 0);
	case DW_CFA_same_value:
		return rule_of(RULE_UNCHANGED, 0, 0);
	case DW_CFA_register:
		return rule_of(RULE_REGISTER, take_varint(in), 0);
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		return take_expression(in, opcode == DW_CFA_expression);
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		take_varint(in);
		return rule_of(RULE_UNKNOWN, 0, 0);
	default:
		in->overrun = true;
		return rule_of(RULE_UNKNOWN, 0, 0);
	}
}

static void define_cfa(struct frame_rules *rules, uint8_t opcode)
{
	struct bytes *in = &rules->program;
	uint64_t base = rules->row.cfa.base;
	int64_t offset = rules->row.cfa.offset;

	if (opcode != DW_CFA_def_cfa_offset && opcode != DW_CFA_def_cfa_offset_sf)
		base = take_varint(in);
	if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset)
		offset = (int64_t)take_varint(in);
	else if (opcode != DW_CFA_def_cfa_register)
		offset = scaled(rules, take_signed_varint(in));
	rules->row.cfa = rule_of(RULE_REGISTER, base, offset);
}

static void advance(struct frame_rules *rules, uint64_t delta)
{
	rules->row_end += delta * rules->fde->cie.code_factor;
}

static void run_extended(struct frame_rules *rules, uint8_t opcode)
{
	struct bytes *in = &rules->program;

	switch (opcode) {
	case DW_CFA_nop:
		break;
	case DW_CFA_GNU_args_size:
		take_varint(in);
		break;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		advance(rules, take_uint(in, 1U << (opcode - DW_CFA_advance_loc1)));
		break;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_register:
	case DW_CFA_def_cfa_offset:
	case DW_CFA_def_cfa_offset_sf:
		define_cfa(rules, opcode);
		break;
	case DW_CFA_def_cfa_expression:
		rules->row.cfa = take_expression(in, false);
		break;
	case DW_CFA_restore_extended:
		restore_rule(rules, take_varint(in));
		break;
	case DW_CFA_remember_state:
		if (rules->remembered_count < FRAME_RULES_MAX_REMEMBERED)
			rules->remembered[rules->remembered_count++] = rules->row;
		else
			in->overrun = true;
		break;
	case DW_CFA_restore_state:
		if (rules->remembered_count > 0)
			rules->row = rules->remembered[--rules->remembered_count];
		else
			in->overrun = true;
		break;
	default: {
		uint64_t column = take_varint(in);

		set_rule(rules, column, take_register_rule(rules, opcode));
	}
	}
}

static void run_one(struct frame_rules *rules)
{
	uint8_t opcode = take_uint(&rules->program, 1);
	uint8_t operand = opcode & 0x3f;

	switch (opcode & 0xc0) {
	case DW_CFA_advance_loc:
		advance(rules, operand);
		break;
	case DW_CFA_offset:
		set_rule(rules, operand, take_register_rule(rules, DW_CFA_offset_extended));
		break;
	case DW_CFA_restore:
		restore_rule(rules, operand);
		break;
	default:
		run_extended(rules, opcode);
	}
}

const struct frame_row *frame_rules_at(struct frame_rules *rules, uint64_t pc)
{
	while (rules->row_end <= pc) {
		if (rules->program.overrun) {
			struct frame_rule unknown = { .kind = RULE_UNKNOWN };

			rules->row = (struct frame_row){ unknown, unknown, unknown };
		}
		if (rules->program.overrun || bytes_left(&rules->program) == 0) {
			rules->row_end = UINT64_MAX;
			break;
		}
		run_one(rules);
	}
	return &rules->row;
}

void frame_rules_start(struct frame_rules *rules, const struct fde *fde,
                       unsigned frame_pointer_column)
{
	rules->fde = fde;
	rules->frame_pointer_column = frame_pointer_column;
	rules->remembered_count = 0;
	rules->row = rules->initial = (struct frame_row){ .cfa.kind = RULE_UNKNOWN };
	rules->row_end = 0;
	rules->program = fde->cie.program;
	rules->initial = *frame_rules_at(rules, UINT64_MAX);

	rules->row_end = fde->start;
	if (!rules->program.overrun)
		rules->program = fde->program;
}

/* Reads this program's own frame tables, and compares them with libdw's reading. */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>

#include "arch/arch.h"
#include "binary/image.h"
#include "runner.h"
#include "unwind/frame_rules.h"

static struct image *open_self(void)
{
	struct image *image = image_open("/proc/self/exe", "self", IMAGE_MAPPED, NULL);

	ck_assert_ptr_nonnull(image);
	ck_assert_uint_gt(eh_frame_count(&image->frames), 10);
	return image;
}

static void compare_cfa(Dwarf_CFI *reference, uint64_t pc, struct frame_rule cfa)
{
	g_autofree Dwarf_Frame *frame = NULL;
	Dwarf_Op *steps;
	size_t count;

	ck_assert(dwarf_cfi_addrframe(reference, pc, &frame) == 0 &&
	          dwarf_frame_cfa(frame, &steps, &count) == 0);
	if (count == 1 && steps->atom == DW_OP_bregx)
		ck_assert(cfa.kind == RULE_REGISTER && cfa.base == steps->number &&
		          cfa.offset == (int64_t)steps->number2);
	else
		ck_assert(cfa.kind == RULE_AT_REGISTER || cfa.kind == RULE_UNKNOWN);
}

START_TEST(every_row_agrees_with_libdw)
{
	AUTO(image) image = open_self();
	Dwarf_CFI *reference = dwarf_getcfi_elf(image->elf);
	struct frame_rules rules;
	struct fde fde, found;

	for (uint32_t i = 0; eh_frame_at(&image->frames, i, &fde); i++) {
		frame_rules_start(&rules, &fde, ARCH_DWARF_FRAME_POINTER);
		for (uint64_t pc = fde.start; pc < fde.end; pc = rules.row_end) {
			ck_assert(eh_frame_find(&image->frames, pc, &found) &&
			          found.entry == fde.entry);
			compare_cfa(reference, pc, frame_rules_at(&rules, pc)->cfa);
		}
	}
	ck_assert(!eh_frame_find(&image->frames, 0, &found));
	ck_assert(!eh_frame_find(&image->frames, image->end, &found));
	dwarf_cfi_end(reference);
}
END_TEST

#define PROGRAM(...) bytes_of((uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ }))

static void assert_rule(struct frame_rule rule, enum frame_rule_kind kind, int base, int offset)
{
	ck_assert_int_eq(rule.kind, kind);
	ck_assert_int_eq(rule.base, base);
	ck_assert_int_eq(rule.offset, offset);
}

START_TEST(a_realigned_frame_is_understood_and_nonsense_is_not)
{
	struct fde fde = {
		.start = 100,
		.end = 200,
		.cie = { .code_factor = 1,
		         .data_factor = -8,
		         .return_column = 16,
		         .program = PROGRAM(DW_CFA_def_cfa, 7, 8, DW_CFA_offset | 16, 1) },
		.program =
			PROGRAM(DW_CFA_advance_loc | 10, DW_CFA_remember_state, DW_CFA_expression,
		                6, 2, DW_OP_breg6, 0, DW_CFA_def_cfa_expression, 3, DW_OP_breg6,
		                0x78, DW_OP_deref, DW_CFA_advance_loc | 10, DW_CFA_restore_state,
		                DW_CFA_advance_loc | 10, DW_CFA_restore_state),
	};
	struct frame_rules rules;

	frame_rules_start(&rules, &fde, 6);
	assert_rule(frame_rules_at(&rules, 109)->cfa, RULE_REGISTER, 7, 8);
	assert_rule(frame_rules_at(&rules, 110)->cfa, RULE_AT_REGISTER, 6, -8);
	assert_rule(rules.row.frame_pointer, RULE_AT_REGISTER, 6, 0);
	assert_rule(rules.row.return_address, RULE_AT_CFA, 0, -8);
	assert_rule(frame_rules_at(&rules, 120)->frame_pointer, RULE_UNCHANGED, 0, 0);
	assert_rule(frame_rules_at(&rules, 130)->cfa, RULE_UNKNOWN, 0, 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, every_row_agrees_with_libdw);
	tcase_add_test(tests, a_realigned_frame_is_understood_and_nonsense_is_not);
}

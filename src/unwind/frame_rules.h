/*
 * frame_rules.h: runs a frame table entry's program, to learn for each instruction where the
 * canonical frame address (CFA), the return address and the saved frame pointer are.
 * As free of libraries and state as eh_frame.h, and as wary of its input.
 */
#pragma once

#include "unwind/eh_frame.h"

enum frame_rule_kind {
	RULE_UNCHANGED,   /* still in its register */
	RULE_UNDEFINED,   /* of a return address: this frame is the outermost */
	RULE_AT_CFA,      /* in memory at CFA + offset */
	RULE_REGISTER,    /* the value of register + offset */
	RULE_AT_REGISTER, /* in memory at register + offset, as in a realigned frame */
	RULE_UNKNOWN,     /* an expression of some other shape */
};

struct frame_rule {
	uint8_t kind; /* enum frame_rule_kind */
	uint8_t base; /* a DWARF register number */
	int32_t offset;
};

struct frame_row {
	struct frame_rule cfa, return_address, frame_pointer;
};

enum {
	FRAME_RULES_MAX_REMEMBERED = 8
};

/* Moves forwards through one entry. */
struct frame_rules {
	struct frame_row row;
	uint64_t row_end; /* `row` holds up to this address */

	const struct fde *fde;
	struct bytes program;
	uint64_t frame_pointer_column;
	struct frame_row initial, remembered[FRAME_RULES_MAX_REMEMBERED];
	unsigned remembered_count;
};

/* `fde` must outlive `rules`. */
void frame_rules_start(struct frame_rules *rules, const struct fde *fde,
                       unsigned frame_pointer_column);

/*
 * The row for the instruction at `pc`, which is not below the last one asked for. From the point
 * where a program stops making sense, its rules are RULE_UNKNOWN.
 */
const struct frame_row *frame_rules_at(struct frame_rules *rules, uint64_t pc);

/*
 * code.h: decoding, moving and emitting instructions, for the planner. No function here keeps
 * state or allocates. Addresses are link-time ones; a "place" is as in protocol/plan.h.
 */
#pragma once

#include "arch/x86_64/abi.h"
#include "base/bytes.h"
#include "protocol/heap.h"
#include "protocol/plan.h"
#include "protocol/usdt.h"

enum flow {
	FLOW_NEXT,
	FLOW_BRANCH, /* to `target`, or to the next instruction */
	FLOW_CALL,
	FLOW_JUMP,
	FLOW_RETURN,
	FLOW_TRAP, /* goes on only if a signal handler sends it on */
};

enum stack_base {
	BASE_NONE,
	BASE_STACK_POINTER,
	BASE_FRAME_POINTER,
};

struct instruction {
	uint64_t address;
	const uint8_t *bytes;
	uint8_t size;
	uint8_t flow;   /* enum flow */
	bool is_direct; /* a branch, call or jump to `target` */
	bool is_nop;
	bool is_padding;     /* what fills the room between functions: a nop or a breakpoint */
	bool is_entry_mark;  /* must stay first in a function whose address is taken */
	bool is_fixed;       /* cannot be moved */
	bool takes_address;  /* computes `reference` without reading there */
	uint8_t field;       /* offset of the bytes that encode `target` or `reference` */
	uint8_t form_offset; /* offset of the byte that selects its operand */
	uint64_t target;
	uint64_t reference;       /* the address of a pc-relative operand, or 0 */
	uint64_t constants[2];    /* numbers in it that are wide enough to be addresses, or 0 */
	uint32_t loaded_register; /* as a bit, if all it does is load the pointer at `reference` */

	/* The stack slot that it reads or writes, other than by pushing or returning. */
	uint8_t stack_base; /* enum stack_base */
	int32_t stack_offset;
	int32_t stack_growth;    /* of a push, a pop, or a constant change to the stack pointer */
	bool sets_frame_pointer; /* to the stack pointer */
};

/* Fails if `code`, which lies at `address`, does not start with a whole, valid instruction. */
bool instruction_decode(struct bytes code, uint64_t address, struct instruction *instruction);

static inline bool instruction_falls_through(const struct instruction *instruction)
{
	return instruction->flow <= FLOW_CALL;
}

enum value_use {
	VALUE_UNUSED,
	VALUE_CALLED,
	VALUE_ESCAPES, /* it may be compared, stored, passed or returned */
};

/* What it does with a value that the registers in `*holders` have, and which have it afterwards. */
enum value_use instruction_follow_value(const struct instruction *instruction, bool leaves_function,
                                        uint32_t *holders);

enum {
	SNIPPET_MAX_SIZE = 48,
	SNIPPET_MAX_PARTS = 4,
};

/* A few instructions for the stub area. Set the first two fields, zero the rest, then emit once. */
struct snippet {
	uint32_t at; /* stub offset */
	uint64_t module_start;

	uint8_t bytes[SNIPPET_MAX_SIZE];
	uint32_t size, fixup_count, step_count;
	struct plan_fixup fixups[SNIPPET_MAX_PARTS];
	/* Origins within a moved instruction that became several; its first has the caller's. */
	struct plan_origin steps[SNIPPET_MAX_PARTS];
};

void emit_probe(struct snippet *out, uint32_t probe, enum runtime_entry entry);
void emit_entry_jump(struct snippet *out, enum runtime_entry entry);
void emit_jump(struct snippet *out, uint32_t place);
void emit_slot_jump(struct snippet *out, uint64_t slot);

/* Goes to ENTRY_ALLOCATOR. `body` is a place, or BODY_FOLLOWS; `usable_size` an address, or 0. */
#define BODY_FOLLOWS UINT32_MAX
void emit_allocator_hook(struct snippet *out, uint32_t body, uint64_t usable_size,
                         struct allocator_traits traits);

/* Fires the USDT probe at module offset `origin`, whose record is at stub offset `record`. */
void emit_usdt(struct snippet *out, uint32_t record, uint32_t origin);

/* From a USDT note. It leaves the size alone, and any `symbol` that adds to the offset. */
bool operand_parse(const char *text, struct operand *operand, struct bytes *symbol);

/* For emit_moved(): the instruction goes wherever it went before. */
#define PLACE_UNCHANGED UINT32_MAX

/*
 * Does what `instruction` does, but for going to (or loading) `place`.
 * A call returns to its original address.
 * The size does not depend on the place of a direct branch.
 */
void emit_moved(struct snippet *out, const struct instruction *instruction, uint32_t place);

/* These fill in what a patch writes; `at` is already set. */
void patch_with_jump(struct plan_patch *patch, uint32_t stub);
void patch_with_short_jump(struct plan_patch *patch, uint32_t module_offset);
void patch_with_call(struct plan_patch *patch, uint32_t stub, size_t size);
void patch_with_address(struct plan_patch *patch, uint32_t stub, const struct instruction *load);
void patch_with_nop(struct plan_patch *patch, size_t size);

/*
 * capture.h: which values the runtime copies at a function's entry and return.
 *
 * The planner has worked out where each one lies, as a "spot": an offset into the registers that
 * the probe saved, which the stack follows (see arch/passing.h). The copies travel in a DATA_CALL
 * just before the entry or exit. Its value is the id of an event type, and its payload is the word
 * of the call's entry event and then the fields, as in tracepoint.h.
 */
#pragma once

#include "protocol/event.h"
#include "protocol/tracepoint.h"

enum {
	MAX_CAPTURED_TEXT = 256, /* a longer string is cut */
};

enum capture_form {
	CAPTURE_UNSIGNED, /* `bits` bits, from bit `first_bit` of the byte at `at` */
	CAPTURE_SIGNED,
	CAPTURE_CONSTANT, /* `operand` itself */
	CAPTURE_STRING,   /* the terminated string that the word at `at` points to */
	CAPTURE_TEXT,     /* the same, with its length in the word at `operand` */
};

struct capture_item {
	uint8_t form; /* enum capture_form */
	uint8_t first_bit, bits;
	/*
	 * If set, the word at the spot `holder` points to an object, and offsets count from there.
	 */
	uint8_t is_indirect;
	uint16_t holder, at;
	uint64_t operand;
};

struct capture_list {
	uint32_t type; /* the id of its event type */
	uint16_t count;
	uint8_t text_count;   /* of those, the strings and texts */
	uint8_t in_registers; /* there are some, and all are numbers that lie in saved registers */
};

struct capture {
	struct capture_list arguments, result;
	uint64_t wants_stack;
	struct capture_item items[]; /* of the arguments, then of the result */
};

/* What stands for a tracepoint or marker in a HEAP_MARK. */
static inline uint64_t stack_subject(uint32_t type_id)
{
	return event_word(EVENT_DATA, 0, type_id);
}

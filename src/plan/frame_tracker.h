/*
 * frame_tracker.h: knows, while a region is read from its start, how far away its return address
 * is. It goes by the frame tables, and without them by following pushes and pops.
 */
#pragma once

#include "plan/code_map.h"
#include "unwind/frame_rules.h"

#define FRAME_UNKNOWN INT64_C(0x7fffffff)

struct frame_tracker {
	/* The distances from these two registers up to the CFA, or FRAME_UNKNOWN. */
	int64_t from_stack_pointer, from_frame_pointer;

	bool has_rules;
	struct fde fde;
	struct frame_rules rules;

	/* Without rules: values of from_stack_pointer. */
	int64_t deepest;
	GHashTable *at_targets; /* by the address that a branch leads to; or NULL */
};

/* Returns whether the region starts in the state that a call leaves. */
bool frame_tracker_start(struct frame_tracker *tracker, const struct image *image,
                         const struct region *region);
void frame_tracker_finish(struct frame_tracker *tracker);

void frame_tracker_follow_rules(struct frame_tracker *tracker, uint64_t address);
void frame_tracker_follow_code(struct frame_tracker *tracker, const struct instruction *done);

/* Call it with each instruction, once that has been looked at. */
static inline void frame_tracker_step(struct frame_tracker *tracker, const struct instruction *done)
{
	uint64_t next = done->address + done->size;

	if (!tracker->has_rules)
		frame_tracker_follow_code(tracker, done);
	else if (next >= tracker->rules.row_end)
		frame_tracker_follow_rules(tracker, next);
}

static inline bool touches_return_address(const struct frame_tracker *tracker,
                                          const struct instruction *instruction)
{
	int64_t to_cfa = instruction->stack_base == BASE_STACK_POINTER
	                         ? tracker->from_stack_pointer
	                         : tracker->from_frame_pointer;
	int64_t below_cfa = to_cfa - instruction->stack_offset;

	return instruction->stack_base != BASE_NONE && below_cfa > 0 &&
	       below_cfa <= ARCH_ENTRY_FRAME_SIZE;
}

#include "plan/frame_tracker.h"

void frame_tracker_follow_rules(struct frame_tracker *tracker, uint64_t address)
{
	const struct frame_row *row = frame_rules_at(&tracker->rules, address);
	struct frame_rule cfa = row->cfa, saved = row->frame_pointer;

	tracker->from_stack_pointer = tracker->from_frame_pointer = FRAME_UNKNOWN;
	if (row->return_address.kind != RULE_AT_CFA ||
	    row->return_address.offset != -ARCH_ENTRY_FRAME_SIZE)
		return;
	if (cfa.kind == RULE_REGISTER && cfa.base == ARCH_DWARF_STACK_POINTER)
		tracker->from_stack_pointer = cfa.offset;
	else if (cfa.kind == RULE_REGISTER && cfa.base == ARCH_DWARF_FRAME_POINTER)
		tracker->from_frame_pointer = cfa.offset;
	else if (saved.kind == RULE_AT_REGISTER && saved.base == ARCH_DWARF_FRAME_POINTER)
		/* A realigned frame keeps a copy of the return address in the usual place. */
		tracker->from_frame_pointer = saved.offset + 2 * ARCH_ENTRY_FRAME_SIZE;
}

void frame_tracker_follow_code(struct frame_tracker *tracker, const struct instruction *done)
{
	tracker->from_stack_pointer += done->stack_growth;
	if (done->sets_frame_pointer)
		tracker->from_frame_pointer = tracker->from_stack_pointer;
	/* What follows an epilogue was reached by a branch from before it. */
	if (done->flow == FLOW_BRANCH)
		tracker->at_last_branch = tracker->from_stack_pointer;
	else if (done->flow == FLOW_RETURN)
		tracker->from_stack_pointer = tracker->at_last_branch;
}

bool frame_tracker_start(struct frame_tracker *tracker, const struct image *image,
                         const struct region *region)
{
	tracker->from_stack_pointer = tracker->at_last_branch = ARCH_ENTRY_FRAME_SIZE;
	tracker->from_frame_pointer = FRAME_UNKNOWN;
	tracker->has_rules =
		region->fde != NO_FDE && eh_frame_at(&image->frames, region->fde, &tracker->fde);
	if (!tracker->has_rules)
		return true;
	frame_rules_start(&tracker->rules, &tracker->fde, ARCH_DWARF_FRAME_POINTER);
	frame_tracker_follow_rules(tracker, region->start);
	return tracker->from_stack_pointer == ARCH_ENTRY_FRAME_SIZE &&
	       !tracker->fde.cie.is_signal_frame;
}

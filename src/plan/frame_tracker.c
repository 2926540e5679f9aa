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
	void *next = GSIZE_TO_POINTER(done->address + done->size), *frame;

	tracker->from_stack_pointer += done->stack_growth;
	tracker->deepest = MAX(tracker->deepest, tracker->from_stack_pointer);
	if (done->sets_frame_pointer)
		tracker->from_frame_pointer = tracker->from_stack_pointer;
	if (done->is_direct && done->flow != FLOW_CALL) {
		tracker->at_targets = tracker->at_targets ?: g_hash_table_new(NULL, NULL);
		g_hash_table_insert(tracker->at_targets, GSIZE_TO_POINTER(done->target),
		                    GSIZE_TO_POINTER(tracker->from_stack_pointer));
	}
	/* A block that no branch so far leads to most likely has the whole frame. */
	if (tracker->at_targets && (frame = g_hash_table_lookup(tracker->at_targets, next)))
		tracker->from_stack_pointer = (int64_t)GPOINTER_TO_SIZE(frame);
	else if (!instruction_falls_through(done))
		tracker->from_stack_pointer = tracker->deepest;
}

void frame_tracker_finish(struct frame_tracker *tracker)
{
	g_clear_pointer(&tracker->at_targets, g_hash_table_unref);
}

bool frame_tracker_start(struct frame_tracker *tracker, const struct image *image,
                         const struct region *region)
{
	tracker->from_stack_pointer = tracker->deepest = ARCH_ENTRY_FRAME_SIZE;
	tracker->from_frame_pointer = FRAME_UNKNOWN;
	tracker->at_targets = NULL;
	tracker->has_rules =
		region->fde != NO_FDE && eh_frame_at(&image->frames, region->fde, &tracker->fde);
	if (!tracker->has_rules)
		return true;
	frame_rules_start(&tracker->rules, &tracker->fde, ARCH_DWARF_FRAME_POINTER);
	frame_tracker_follow_rules(tracker, region->start);
	return tracker->from_stack_pointer == ARCH_ENTRY_FRAME_SIZE &&
	       !tracker->fde.cie.is_signal_frame;
}

/* call_stacks.h: records the stack at a call or an event that --stack names. */
#pragma once

#include "runtime/heap/events.h"
#include "runtime/heap/stacks.h"

/* `subject` says which event, about to be written, it belongs to: see HEAP_MARK. */
static inline void call_stack_record(const struct frame_state *frame, uint64_t subject)
{
	uint64_t start = clock_now();
	struct held_stack stack = stack_hold(frame);

	writer_pause_since(start);
	writer_emit_data(
		clock_now(),
		data_word(DATA_HEAP, sizeof(subject),
	                  heap_word_pack((struct heap_word){ HEAP_MARK, .slot = stack.slot })),
		(uint64_t[]){ subject, 0 });
	stack_release(stack);
}

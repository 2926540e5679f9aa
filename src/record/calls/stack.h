/* stack.h: the calls that are open on one thread. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "protocol/event.h"

enum frame_flag {
	FRAME_UNTIMED = 1,   /* no event will tell of its return */
	FRAME_HIDDEN = 2,    /* it is not part of the trace */
	FRAME_PENDING = 4,   /* it is not written yet, and may prove too short to keep */
	FRAME_ON_TRIAL = 8,  /* a filter waits for its result */
	FRAME_KERNEL = 16,   /* these lie on top, and only between two of the thread's own events */
	FRAME_MEASURED = 32, /* see tallies.h */
};

/* What the tracer has cost a thread so far, beyond the probes whose events are in the trace. */
struct overhead {
	uint64_t paused_ticks, filtered_probes;
};

struct frame {
	uint64_t word, time; /* of its entry event */
	uint64_t flags;
	struct overhead before; /* if pending or measured */
	GSList *notes;          /* the same; see call_notes.h */
	uint64_t probes_before; /* if --trigger names it, or it is measured; see flight/watch.h */
};

/* frames[0] is no call: it has position 0 and keeps the fast path off an empty stack. */
struct call_stack {
	struct frame *frames, *top, *end;
};

/*
 * In words. Where a stack's bounds are unknown, a call this close below another is taken to be on
 * it. Taking a large frame for a change of stack does little harm, so this is less than any likely
 * stack.
 */
enum {
	NEAR_POSITIONS = 12 * 1024 / sizeof(uintptr_t)
};

static inline uint64_t frame_position(const struct frame *frame)
{
	return event_value(frame->word);
}

/* `end` is the word of an exit, or of a notice that gives only the position. */
static inline bool frame_ends_with(const struct frame *frame, uint64_t end)
{
	return event_kind(frame->word) == EVENT_ENTRY &&
	       frame_position(frame) == event_value(end) &&
	       (event_kind(end) == EVENT_NOTICE || event_site(frame->word) == event_site(end));
}

static inline size_t stack_depth(const struct call_stack *stack)
{
	return stack->top - stack->frames;
}

static inline void stack_init(struct call_stack *stack)
{
	stack->top = stack->frames = g_new(struct frame, 1);
	stack->end = stack->frames + 1;
	*stack->top = (struct frame){ .word = EVENT_NOTICE, .flags = FRAME_HIDDEN };
}

/* Makes room for `count` more frames, and may move the ones there are. */
static inline void stack_reserve(struct call_stack *stack, size_t count)
{
	size_t depth = stack_depth(stack);

	if (count < (size_t)(stack->end - stack->top))
		return;

	size_t size = 2 * depth + count + 1;
	stack->frames = g_renew(struct frame, stack->frames, size);
	stack->top = stack->frames + depth;
	stack->end = stack->frames + size;
}

#include "record/calls/notices.h"

#include "record/calls/stacks.h"

/* The unwinder has passed one thunk: that of the innermost timed call outside the unwinder. */
static void take_unwound(struct pairing *pairing, struct event event)
{
	size_t depth = depth_outside(pairing, event_value(event.word));

	while (depth > 0 && event_kind(frame_at(pairing, depth)->word) != EVENT_ENTRY)
		depth--;
	close_above(pairing, depth - (depth > 0), OP_UNWIND, event.time);
}

/* A jump that leaves a handler's alternate stack ends the handler. */
static void leave_handler_unless_within(struct pairing *pairing, uint64_t position, uint64_t time)
{
	for (size_t depth = depth_of(pairing); depth > search_floor(pairing); depth--) {
		if (event_kind(frame_at(pairing, depth)->word) != EVENT_NOTICE)
			continue;
		if (position > position_at(pairing, depth) ||
		    position < frame_position(top_of(pairing)))
			close_above(pairing, depth - 1, OP_UNWIND, time);
		return;
	}
}

/* Calls on the stack that longjmp lands on are over. Those on other stacks may be coroutines. */
static void take_jump(struct pairing *pairing, struct event event)
{
	uint64_t position = event_value(event.word);

	leave_handler_unless_within(pairing, position, event.time);

	size_t floor = find_enclosing(pairing, position + 1) ?: depth_outside(pairing, position);
	size_t depth = floor;

	if (floor < depth_of(pairing) &&
	    lies_within(pairing, position_at(pairing, floor + 1), position)) {
		do
			depth++;
		while (depth < depth_of(pairing) && adjoins(pairing, depth + 1));
	}
	close_untimed_but(pairing, 0);
	pairing->time = event.time;
	park_above(pairing, depth);
	close_above(pairing, floor, OP_UNWIND, event.time);
}

/* A hidden frame stood for its stack, so that its calls went under the interrupted one. */
static void take_handler_done(struct pairing *pairing, struct event event)
{
	uint64_t word = event_word(EVENT_NOTICE, NOTICE_HANDLER, event_value(event.word));
	size_t depth = find_word(pairing, word);

	if (depth) {
		park_above(pairing, depth);
		scribe_close(&pairing->scribe, OP_RETURN, event.time);
	}
}

void pairing_lose(struct pairing *pairing, uint64_t count)
{
	close_above(pairing, 0, OP_VANISH, pairing->time);
	scribe_lost(&pairing->scribe, count, pairing->time);
}

bool take_notice(struct pairing *pairing, struct event event, bool in_order)
{
	uint64_t value = event_value(event.word);

	switch (event_site(event.word)) {
	case NOTICE_EXIT:
		pairing->has_said_exit = true;
		scribe_pause(&pairing->scribe, 0, event.time);
		return true;
	case NOTICE_PAUSE:
		value = value == EVENT_MAX_VALUE ? UINT64_MAX : value;
		scribe_pause(&pairing->scribe, MIN(value, event.time - pairing->time), event.time);
		return true;
	case NOTICE_LOST:
		pairing_lose(pairing, value);
		return true;
	case NOTICE_UNWOUND:
		take_unwound(pairing, event);
		return true;
	case NOTICE_UNWOUND_AT:
		return end_call(pairing, event, in_order);
	case NOTICE_JUMP:
		take_jump(pairing, event);
		return true;
	case NOTICE_HANDLER:
		if (depth_of(pairing) + 1 < TRACE_MAX_DEPTH)
			scribe_enter(&pairing->scribe, event, NULL, FRAME_HIDDEN);
		return true;
	case NOTICE_HANDLER_DONE:
		take_handler_done(pairing, event);
		return true;
	case NOTICE_RELEASE:
		close_above(pairing, depth_outside(pairing, value), OP_VANISH, event.time);
		return true;
	default:
		pairing->scribe.recording->scribbled = true;
		return false;
	}
}

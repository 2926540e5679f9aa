#include "record/calls/stacks.h"

enum {
	MAX_SEARCH_DEPTH = 256
};

bool lies_within(const struct pairing *pairing, uint64_t inner, uint64_t outer)
{
	const struct stack_bounds *own = &pairing->own_stack;

	return outer - inner <= NEAR_POSITIONS ||
	       (inner < outer && inner - own->start < own->size && outer - own->start < own->size);
}

bool adjoins(const struct pairing *pairing, size_t depth)
{
	return lies_within(pairing, position_at(pairing, depth), position_at(pairing, depth - 1));
}

/* The depth of the outermost call, above `floor`, that is on one stack with the innermost. */
static size_t stack_base(const struct pairing *pairing, size_t floor)
{
	size_t depth = depth_of(pairing);

	while (depth > floor + 1 && adjoins(pairing, depth))
		depth--;
	return depth;
}

void park_above(struct pairing *pairing, size_t floor)
{
	while (depth_of(pairing) > floor) {
		if (top_of(pairing)->flags & FRAME_UNTIMED) {
			scribe_close(&pairing->scribe, OP_VANISH, pairing->time);
			continue;
		}

		size_t base = stack_base(pairing, floor);
		struct parked *parked = parked_new(depth_of(pairing) - base + 1);

		parked->time = pairing->time;
		parked->parent = frame_at(pairing, base - 1)->word;
		for (size_t i = parked->count; i-- > 0;)
			parked->frames[i] =
				*scribe_close(&pairing->scribe, OP_SUSPEND, pairing->time);
		parking_add(pairing->parking, parked);
	}
}

size_t search_floor(const struct pairing *pairing)
{
	return MAX(depth_of(pairing), MAX_SEARCH_DEPTH) - MAX_SEARCH_DEPTH;
}

size_t find_word(const struct pairing *pairing, uint64_t word)
{
	for (size_t depth = depth_of(pairing); depth > search_floor(pairing); depth--)
		if (frame_at(pairing, depth)->word == word)
			return depth;
	return 0;
}

struct parked *unless_stale(const struct pairing *pairing, struct parked *parked)
{
	if (parked && parked->time < pairing->on_since)
		g_clear_pointer(&parked, g_free);
	return parked;
}

void resume_parked(struct pairing *pairing, struct parked *parked, uint64_t time)
{
	/* Whatever has taken its place on its old parent is another stack, and no longer runs. */
	park_above(pairing, find_word(pairing, parked->parent) ?: depth_of(pairing));
	if (depth_of(pairing) + parked->count >= TRACE_MAX_DEPTH)
		park_above(pairing, 0);
	pairing->time = time;
	for (size_t i = 0; i < parked->count; i++)
		scribe_resume(&pairing->scribe, parked->frames[i], parked->time, time);
	g_free(parked);
}

size_t find_enclosing(const struct pairing *pairing, uint64_t position)
{
	size_t budget = MAX_SEARCH_DEPTH;

	for (size_t depth = depth_of(pairing); depth > 0 && budget > 0; depth--) {
		if (lies_within(pairing, position, position_at(pairing, depth)))
			return depth;
		/* Calls further down the same stack are about to be closed, which pays for the
		 * visit. */
		budget -= !lies_within(pairing, position_at(pairing, depth), position);
	}
	return 0;
}

size_t depth_outside(const struct pairing *pairing, uint64_t position)
{
	size_t depth = depth_of(pairing);

	while (depth > 0 && adjoins(pairing, depth) && position_at(pairing, depth) < position &&
	       !lies_within(pairing, position_at(pairing, depth), position))
		depth--;
	if (depth == 0 || !lies_within(pairing, position_at(pairing, depth), position))
		return depth_of(pairing);
	while (depth > 0 && lies_within(pairing, position_at(pairing, depth), position))
		depth--;
	return depth;
}

void close_untimed_but(struct pairing *pairing, uint32_t function)
{
	while (top_of(pairing)->flags & FRAME_UNTIMED &&
	       site_of(pairing, top_of(pairing)->word)->function != function)
		scribe_close(&pairing->scribe, OP_VANISH, pairing->time);
}

void close_above(struct pairing *pairing, size_t floor, enum op how, uint64_t time)
{
	while (depth_of(pairing) > floor)
		scribe_close(&pairing->scribe,
		             top_of(pairing)->flags & FRAME_UNTIMED ? OP_VANISH : how,
		             top_of(pairing)->flags & FRAME_UNTIMED ? pairing->time : time);
}

size_t find_returning(const struct pairing *pairing, uint64_t exit, size_t floor)
{
	size_t depth = depth_of(pairing);

	while (depth > floor && !frame_ends_with(frame_at(pairing, depth), exit))
		depth--;
	return depth > floor ? depth : 0;
}

bool end_call(struct pairing *pairing, struct event event, bool in_order)
{
	size_t depth = find_returning(pairing, event.word, 0);

	if (!depth) {
		struct parked *parked =
			in_order ? unless_stale(pairing,
		                                parking_take_for_exit(pairing->parking, event))
				 : NULL;

		if (!parked)
			return false;
		resume_parked(pairing, parked, event.time);
		depth = find_returning(pairing, event.word, 0);
	}

	size_t chain = depth;
	while (chain < depth_of(pairing) &&
	       event_kind(frame_at(pairing, chain + 1)->word) == EVENT_TAIL &&
	       frame_position(frame_at(pairing, chain + 1)) == event_value(event.word))
		chain++;
	park_above(pairing, chain);
	if (event_kind(event.word) == EVENT_EXIT) {
		scribe_close(&pairing->scribe, OP_RETURN, event.time);
		close_above(pairing, depth - 1, OP_TAIL_RETURN, event.time);
	} else {
		close_above(pairing, depth - 1, OP_UNWIND, event.time);
	}
	return true;
}

/*
 * stacks.h: for pairing.c and notices.c. A thread's open calls may lie on several stacks, one on
 * top of the other; this finds the way among them, and takes calls off and puts them back. A depth
 * counts from 1 for the outermost call, and a floor is the depth that is left.
 */
#pragma once

#include "record/calls/pairing.h"

static inline struct frame *top_of(const struct pairing *pairing)
{
	return pairing->scribe.stack.top;
}

static inline size_t depth_of(const struct pairing *pairing)
{
	return stack_depth(&pairing->scribe.stack);
}

static inline struct frame *frame_at(const struct pairing *pairing, size_t depth)
{
	return &pairing->scribe.stack.frames[depth];
}

static inline const struct site *site_of(const struct pairing *pairing, uint64_t word)
{
	return catalog_site(pairing->scribe.recording->catalog, word);
}

static inline uint64_t position_at(const struct pairing *pairing, size_t depth)
{
	return frame_position(frame_at(pairing, depth));
}

/* Whether `inner` is at or below `outer` on one stack. */
bool lies_within(const struct pairing *pairing, uint64_t inner, uint64_t outer);

/* Whether the call at `depth` is on the same stack as the one before it. */
bool adjoins(const struct pairing *pairing, size_t depth);

size_t search_floor(const struct pairing *pairing);

/* The depth of the innermost frame with this word, if it is near the top; or 0. */
size_t find_word(const struct pairing *pairing, uint64_t word);

/* The depth of the innermost call that `position` lies within, or 0. */
size_t find_enclosing(const struct pairing *pairing, uint64_t position);

/* The depth that is left without the innermost calls that lie within `position`. */
size_t depth_outside(const struct pairing *pairing, uint64_t position);

/* The depth of the innermost call that returns by `exit`, or 0. */
size_t find_returning(const struct pairing *pairing, uint64_t exit, size_t floor);

/* Calls that are left behind unannounced may be a coroutine's, so they are kept for later. */
void park_above(struct pairing *pairing, size_t floor);

/* Frees a stack that has been parked since before tracing came on: its calls may have ended. */
struct parked *unless_stale(const struct pairing *pairing, struct parked *parked);

void resume_parked(struct pairing *pairing, struct parked *parked, uint64_t time);

/* An untimed call is known to be running only while it makes calls itself. */
void close_untimed_but(struct pairing *pairing, uint32_t function);

/* For a thread that is known to be back from the kernel. */
static inline void leave_kernel(struct pairing *pairing)
{
	while (top_of(pairing)->flags & FRAME_KERNEL)
		scribe_close(&pairing->scribe, OP_VANISH, pairing->time);
}

void close_above(struct pairing *pairing, size_t floor, enum op how, uint64_t time);

/*
 * For an exit or NOTICE_UNWOUND_AT. False, with nothing done, if there is no such call to be had.
 */
bool end_call(struct pairing *pairing, struct event event, bool in_order);

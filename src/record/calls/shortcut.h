/* shortcut.h: when events may go straight into the open block, past pairing and the scribe. */
#pragma once

#include "record/calls/pairing.h"

enum {
	PLAIN_RUN = 128,  /* the most calls and returns that one short cut takes */
	READ_AHEAD = 2048 /* bytes */
};

/* The times that events may have if nothing is to be written between them. */
struct leeway {
	uint64_t latest, longest_delta;
};

/* False if something is owed before the next event, whatever its time. */
static inline bool find_leeway(struct scribe *scribe, uint64_t deadline, struct leeway *leeway)
{
	*leeway = (struct leeway){ deadline, UINT64_MAX };
	if (!scribe_writes_at_once(scribe) || !scribe->encoder || scribe_owes_overhead(scribe))
		return false;
	if (!scribe->waits)
		return true;

	uint64_t end;
	enum run_state state = schedule_at(&scribe->waits->schedule, scribe->written, &end);

	leeway->latest = MIN(deadline, end);
	if (state == STATE_UNKNOWN)
		leeway->longest_delta = scribe->waits->shortest_wait;
	return state == STATE_RUNNING || state == STATE_UNKNOWN;
}

static inline bool leeway_allows(struct leeway leeway, uint64_t last_time, uint64_t time)
{
	return time >= last_time && time <= leeway.latest &&
	       time - last_time <= leeway.longest_delta;
}

/* The next event's place depends on this one's size, so the CPU cannot read ahead by itself. */
static inline void read_ahead(const struct event *place)
{
	__builtin_prefetch((const void *)((uintptr_t)place + READ_AHEAD));
}

#define ONE_POSITION (UINT64_C(1) << EVENT_VALUE_SHIFT)

enum {
	EVENT_KINDS = 1 << EVENT_KIND_BITS
};

/*
 * Whether a call or a return comes next is hard to predict, so they differ in data and not in code.
 * An event is plain if (the innermost call's word - its own word - least) is below `range`.
 */
static const struct {
	uint64_t least[EVENT_KINDS], range[EVENT_KINDS];
	ptrdiff_t step[EVENT_KINDS];
	uint32_t code_mask[EVENT_KINDS];
} by_kind = {
	.least = { [EVENT_ENTRY] = ONE_POSITION, [EVENT_EXIT] = -EVENT_EXIT },
	.range = { [EVENT_ENTRY] = (NEAR_POSITIONS - 1) * ONE_POSITION, [EVENT_EXIT] = 1 },
	.step = { [EVENT_ENTRY] = sizeof(struct frame), [EVENT_EXIT] = -sizeof(struct frame) },
	.code_mask = { [EVENT_ENTRY] = UINT32_MAX, [EVENT_EXIT] = OP_RETURN },
};

static inline bool follows_plainly(const struct frame *top, uint64_t word)
{
	size_t kind = event_kind(word);

	return top->word - word - by_kind.least[kind] < by_kind.range[kind];
}

/* `root` is the empty stack if no stack is parked, as an entry might otherwise belong on one. */
static inline bool is_plain(const struct frame *top, const struct frame *root, uint64_t word)
{
	if (G_LIKELY(follows_plainly(top, word)) && G_LIKELY(!top->flags))
		return true;
	return top == root && event_kind(word) == EVENT_ENTRY;
}

static inline const struct frame *root_of(const struct pairing *pairing)
{
	return pairing->parking->frames ? NULL : pairing->scribe.stack.frames;
}

/* For a plain event. Returns the new top of the stack, above which there must be room. */
static inline struct frame *follow_plainly(struct frame *top, struct event event)
{
	top[1].word = event.word;
	top[1].flags = 0;
	top[1].time = event.time;
	return (struct frame *)((char *)top + by_kind.step[event_kind(event.word)]);
}

/* False if the stack is too near its limit. It may move. */
static inline bool reserve_run(struct scribe *scribe)
{
	if (stack_depth(&scribe->stack) + PLAIN_RUN >= TRACE_MAX_DEPTH)
		return false;
	stack_reserve(&scribe->stack, PLAIN_RUN);
	return true;
}

/* Ends a short cut that wrote `count` calls and returns. */
static inline void end_run(struct scribe *scribe, size_t count, struct frame *top, uint64_t time)
{
	scribe->encoder->calls += (count + (top - scribe->stack.top)) / 2;
	scribe->stack.top = top;
	scribe->written = time;
}

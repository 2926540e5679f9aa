#include "record/calls/plain.h"

#include "record/call_notes.h"

#define ONE_POSITION (UINT64_C(1) << EVENT_VALUE_SHIFT)

enum {
	KINDS = 1 << EVENT_KIND_BITS
};

/*
 * Whether a call or a return comes next is hard to predict, so they differ in data and not in code.
 * An event is plain if (the innermost call's word - its own word - least) is below `range`.
 */
static const struct {
	uint64_t least[KINDS], range[KINDS];
	ptrdiff_t step[KINDS];
	uint32_t code_mask[KINDS];
} by_kind = {
	.least = { [EVENT_ENTRY] = ONE_POSITION, [EVENT_EXIT] = -EVENT_EXIT },
	.range = { [EVENT_ENTRY] = (NEAR_POSITIONS - 1) * ONE_POSITION, [EVENT_EXIT] = 1 },
	.step = { [EVENT_ENTRY] = sizeof(struct frame), [EVENT_EXIT] = -sizeof(struct frame) },
	.code_mask = { [EVENT_ENTRY] = UINT32_MAX, [EVENT_EXIT] = OP_RETURN },
};

static bool may_cut_short(const struct scribe *scribe, uint64_t deadline)
{
	return scribe->keeps_all && scribe->encoder && !scribe->stack.top->flags &&
	       scribe->overhead.filtered_probes == scribe->overhead_written.filtered_probes &&
	       scribe->written + PLAIN_RUN * DELTA_LONG < deadline &&
	       stack_depth(&scribe->stack) + PLAIN_RUN < TRACE_MAX_DEPTH;
}

static uint64_t next_wait(struct scribe *scribe)
{
	uint64_t end;

	return schedule_at(&scribe->waits->schedule, scribe->written, &end) == STATE_RUNNING ? end
	                                                                                     : 0;
}

static inline bool follows_plainly(const struct frame *top, uint64_t word)
{
	size_t kind = event_kind(word);

	return top->word - word - by_kind.least[kind] < by_kind.range[kind];
}

/* Writes the notes that came for `event`, if that is sure to be written next. */
static bool pass_notes(struct scribe *scribe, struct event event, uint64_t deadline)
{
	const _Atomic uint32_t *codes = catalog_plain_codes(scribe->recording->catalog);

	if (!follows_plainly(scribe->stack.top, event.word) || !codes[event_site(event.word)] ||
	    event.time > deadline - PLAIN_RUN * DELTA_LONG)
		return false;
	if (event_kind(event.word) == EVENT_EXIT)
		call_notes_write_return(scribe, event.word - EVENT_EXIT, event.time);
	else if (call_notes_reject(scribe, event.word))
		return false;
	else
		call_notes_write_entry(scribe, event.word, event.time);
	scribe->fresh_notes = 0;
	return true;
}

size_t take_plain_events(struct scribe *scribe, const struct event *events, size_t count,
                         uint64_t deadline)
{
	if (scribe->waits) {
		uint64_t wait = next_wait(scribe);

		deadline = MIN(deadline, wait);
	}
	if (event_kind(events->word) > EVENT_EXIT || !may_cut_short(scribe, deadline))
		return 0;
	if (G_UNLIKELY(scribe->fresh_notes) &&
	    !pass_notes(scribe, event_read_once(events), deadline))
		return 0;
	stack_reserve(&scribe->stack, PLAIN_RUN);

	struct encoder *encoder = scribe->encoder;
	const _Atomic uint32_t *codes = catalog_plain_codes(scribe->recording->catalog);
	struct frame *top = scribe->stack.top;
	struct pens pens = encoder->pens;
	uint64_t time = scribe->written, latest = deadline - PLAIN_RUN * DELTA_LONG;
	const struct event *next = events;
	const struct event *end = events + MIN(MIN(count, encoder_room(encoder)), PLAIN_RUN);

	for (; next < end; next++) {
		struct event event = event_read_once(next);
		size_t kind = event_kind(event.word);
		uint32_t code =
			atomic_load_explicit(&codes[event_site(event.word)], memory_order_acquire);
		uint64_t delta = event.time - time;

		if (G_UNLIKELY(!follows_plainly(top, event.word)))
			break;
		if (G_UNLIKELY(top->flags))
			break;
		if (G_UNLIKELY(!code))
			break;
		if (G_UNLIKELY(delta >= DELTA_LONG) && (event.time < time || event.time > latest))
			break;
		pens_put(&pens, code & by_kind.code_mask[kind], delta);
		time = event.time;
		top[1].word = event.word;
		top[1].flags = 0;
		top[1].time = event.time;
		top = (struct frame *)((char *)top + by_kind.step[kind]);
	}

	size_t taken = next - events;
	encoder->calls += (taken + (top - scribe->stack.top)) / 2;
	encoder->pens = pens;
	scribe->stack.top = top;
	scribe->written = time;
	return taken;
}

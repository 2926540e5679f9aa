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
	return scribe->encoder &&
	       scribe->overhead.filtered_probes == scribe->overhead_written.filtered_probes &&
	       scribe->overhead.paused_ticks == scribe->overhead_written.paused_ticks &&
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

/* `root` is the empty stack if no stack is parked, as an entry might otherwise belong on one. */
static inline bool is_plain(const struct frame *top, const struct frame *root, uint64_t word)
{
	if (G_LIKELY(follows_plainly(top, word)) && G_LIKELY(!top->flags))
		return true;
	return top == root && event_kind(word) == EVENT_ENTRY;
}

static const struct frame *root_of(const struct pairing *pairing)
{
	return pairing->parking->frames ? NULL : pairing->scribe.stack.frames;
}

/* Under a filter the scribe must see each event, but the search for its place can be spared. */
static size_t take_through_scribe(struct pairing *pairing, const struct event *events, size_t count,
                                  uint64_t deadline)
{
	struct scribe *scribe = &pairing->scribe;
	size_t taken = 0;

	for (; taken < count && stack_depth(&scribe->stack) + 1 < TRACE_MAX_DEPTH; taken++) {
		struct event event = event_read_once(&events[taken]);
		const struct frame *top = scribe->stack.top;

		if (!follows_plainly(top, event.word) || top->flags & FRAME_UNTIMED ||
		    event_kind(top->word) == EVENT_NOTICE || event.time < pairing->time ||
		    event.time > deadline)
			break;
		if (event_kind(event.word) == EVENT_EXIT) {
			scribe_close(scribe, OP_RETURN, event.time);
		} else {
			const struct site *site =
				catalog_site(scribe->recording->catalog, event.word);

			if (!site || site->is_part)
				break;
			scribe_enter(scribe, event, site, 0);
		}
		pairing->time = event.time;
	}
	return taken;
}

/* Writes the notes that came for `event`, if that is sure to be written next. */
static bool pass_notes(struct pairing *pairing, struct event event, uint64_t deadline)
{
	struct scribe *scribe = &pairing->scribe;
	const _Atomic uint32_t *codes = catalog_plain_codes(scribe->recording->catalog);

	if (!is_plain(scribe->stack.top, root_of(pairing), event.word) ||
	    !codes[event_site(event.word)] || event.time > deadline - PLAIN_RUN * DELTA_LONG)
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

size_t take_plain_events(struct pairing *pairing, const struct event *events, size_t count,
                         uint64_t deadline)
{
	struct scribe *scribe = &pairing->scribe;

	if (!scribe->keeps_all)
		return take_through_scribe(pairing, events, count, deadline);
	if (scribe->waits) {
		uint64_t wait = next_wait(scribe);

		deadline = MIN(deadline, wait);
	}
	if (event_kind(events->word) > EVENT_EXIT || !may_cut_short(scribe, deadline))
		return 0;
	if (G_UNLIKELY(scribe->fresh_notes) &&
	    !pass_notes(pairing, event_read_once(events), deadline))
		return 0;
	stack_reserve(&scribe->stack, PLAIN_RUN);

	struct encoder *encoder = scribe->encoder;
	const _Atomic uint32_t *codes = catalog_plain_codes(scribe->recording->catalog);
	struct frame *top = scribe->stack.top;
	const struct frame *root = root_of(pairing);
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

		if (G_UNLIKELY(!is_plain(top, root, event.word)))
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

#include "record/calls/plain.h"

#include "record/call_notes.h"
#include "record/calls/shortcut.h"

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
static bool pass_notes(struct pairing *pairing, struct event event, struct leeway leeway)
{
	struct scribe *scribe = &pairing->scribe;
	const _Atomic uint32_t *codes = catalog_plain_codes(scribe->recording->catalog);

	if (!is_plain(scribe->stack.top, root_of(pairing), event.word) ||
	    !codes[event_site(event.word)] || !leeway_allows(leeway, scribe->written, event.time))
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
	struct leeway leeway;

	if (!scribe_writes_at_once(scribe))
		return take_through_scribe(pairing, events, count, deadline);
	if (event_kind(events->word) > EVENT_EXIT || !find_leeway(scribe, deadline, &leeway) ||
	    scribe->written + PLAIN_RUN * DELTA_LONG >= leeway.latest || !reserve_run(scribe))
		return 0;
	/* So that short deltas need no check. */
	leeway.latest -= PLAIN_RUN * DELTA_LONG;
	if (G_UNLIKELY(scribe->fresh_notes) &&
	    !pass_notes(pairing, event_read_once(events), leeway))
		return 0;

	struct encoder *encoder = scribe->encoder;
	const _Atomic uint32_t *codes = catalog_plain_codes(scribe->recording->catalog);
	struct frame *top = scribe->stack.top;
	const struct frame *root = root_of(pairing);
	struct pens pens = encoder->pens;
	uint64_t time = scribe->written;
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
		if (G_UNLIKELY(delta >= DELTA_LONG) && !leeway_allows(leeway, time, event.time))
			break;
		pens_put(&pens, code & by_kind.code_mask[kind], delta);
		time = event.time;
		top = follow_plainly(top, event);
	}
	encoder->pens = pens;
	end_run(scribe, next - events, top, time);
	return next - events;
}

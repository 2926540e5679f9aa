#include "record/calls/pairing.h"

#include "protocol/heap.h"
#include "record/calls/notices.h"
#include "record/calls/pauses.h"
#include "record/calls/plain.h"
#include "record/calls/shortcut.h"
#include "record/calls/stacks.h"
#include "record/field_runs.h"
#include "record/heap/source.h"
#include "record/source.h"

enum {
	/* Threaded interpreters jump from function to function for ever; the tree must not grow. */
	MAX_TAIL_CHAIN = 16,
};

void pairing_init(struct pairing *pairing, struct recording *recording, struct parking *parking,
                  uint32_t thread, uint64_t time)
{
	*pairing = (struct pairing){ .parking = parking, .time = time };
	scribe_init(&pairing->scribe, recording, thread, time);
}

static bool has_long_tail_chain(const struct pairing *pairing)
{
	for (int i = 0; i < MAX_TAIL_CHAIN; i++)
		if (event_kind(top_of(pairing)[-i].word) != EVENT_TAIL)
			return false;
	return true;
}

/* Whether the entry only carries on a call, in a part that the compiler split off. */
static bool continues_call(const struct pairing *pairing, const struct site *site, bool is_tail)
{
	if (!site->is_part || event_kind(top_of(pairing)->word) == EVENT_NOTICE)
		return false;

	const struct site *outer = site_of(pairing, top_of(pairing)->word);
	return outer->function == site->function && !outer->is_part &&
	       (is_tail || (site->caller == site->function && !site->caller_is_part));
}

static bool take_entry(struct pairing *pairing, struct event event, const struct site *site,
                       bool in_order)
{
	bool is_tail = event_kind(event.word) == EVENT_TAIL;
	uint64_t position = event_value(event.word);
	size_t depth = find_enclosing(pairing, position + !is_tail);

	if (depth) {
		park_above(pairing, depth);
	} else {
		if (pairing->parking->frames && !in_order)
			return false;
		park_above(pairing, depth_outside(pairing, position));

		struct parked *parked =
			in_order ? unless_stale(pairing,
		                                parking_take_for_entry(pairing->parking, event))
				 : NULL;
		if (parked)
			resume_parked(pairing, parked, event.time);
	}
	close_untimed_but(pairing, site->caller);
	if (depth_of(pairing) + 1 >= TRACE_MAX_DEPTH)
		park_above(pairing, 0);

	unsigned flags = continues_call(pairing, site, is_tail) ? FRAME_HIDDEN : 0;
	if (event_kind(event.word) == EVENT_UNTIMED ||
	    (is_tail && frame_position(top_of(pairing)) != position))
		flags |= FRAME_UNTIMED;
	else if (is_tail && !flags && has_long_tail_chain(pairing))
		scribe_close(&pairing->scribe, OP_TAIL_RETURN, event.time);
	scribe_enter(&pairing->scribe, event, site, flags);
	return true;
}

static bool take_event(struct pairing *pairing, struct event event, bool in_order)
{
	struct recording *recording = pairing->scribe.recording;
	unsigned kind = event_kind(event.word);
	const struct site *site = kind < EVENT_NOTICE ? site_of(pairing, event.word) : NULL;
	bool taken = true;

	if (!recording_believes_time(recording, event.time) || kind == EVENT_DATA ||
	    (kind < EVENT_NOTICE && !site && event_site(event.word))) {
		recording->scribbled = true;
		return false;
	}
	if (kind >= EVENT_STALE)
		return true;
	event.time = MAX(event.time, pairing->time);
	if (kind == EVENT_NOTICE)
		taken = take_notice(pairing, event, in_order);
	else if (!site)
		recording->lost++; /* The table of sites is full. */
	else if (kind == EVENT_EXIT)
		taken = end_call(pairing, event, in_order);
	else
		taken = take_entry(pairing, event, site, in_order);
	if (taken)
		pairing->time = event.time;
	if (taken && (kind != EVENT_NOTICE || (event_site(event.word) != NOTICE_PAUSE &&
	                                       event_site(event.word) != NOTICE_EXIT)))
		pairing->scribe.fresh_notes = 0;
	return taken;
}

/* Whether it only tells more of the event that follows. */
static bool is_note(uint64_t word)
{
	return data_type(word) == DATA_CALL ||
	       (data_type(word) == DATA_HEAP &&
	        heap_word_unpack(event_value(word)).op >= HEAP_MARK);
}

/* Returns how many of the `count` places it fills, or 0 for nonsense. */
static size_t take_data(struct pairing *pairing, struct event event, const struct event *place,
                        size_t count)
{
	struct recording *recording = pairing->scribe.recording;
	size_t size = payload_size(event.word), places = 1 + size / EVENT_SIZE;

	if (!recording_believes_time(recording, event.time) || places > count)
		recording->scribbled = true;
	if (recording->scribbled)
		return 0;
	read_ahead(place);
	if (G_UNLIKELY(pairing->scribe.stack.top->flags & FRAME_UNTIMED) && !is_note(event.word))
		close_untimed_but(pairing, 0);
	pairing->time = event.time = MAX(event.time, pairing->time);
	if (event_sources_take(&pairing->scribe, pairing->own, event, bytes_of(place + 1, size)))
		return places;
	recording->scribbled = true;
	return 0;
}

/* `first` is a copy of the first of `events`. Returns how many places it took, if any. */
static size_t take_short_cut(struct pairing *pairing, struct event first,
                             const struct event *events, size_t count, uint64_t deadline)
{
	if (event_kind(first.word) != EVENT_DATA)
		return take_plain_events(pairing, events, count, deadline);
	pairing->has_data = true;
	if (data_type(first.word) == DATA_CALL)
		return take_noted_run(pairing, events, count, deadline);
	if (pairing->scribe.stack.top->flags & FRAME_UNTIMED)
		return 0;
	if (data_type(first.word) == DATA_HEAP)
		return take_heap_run(&pairing->scribe, pairing->own[DATA_HEAP], events, count,
		                     deadline);
	return take_field_run(&pairing->scribe, events, count, deadline);
}

size_t pairing_take(struct pairing *pairing, const struct event *events, size_t count,
                    uint64_t deadline)
{
	struct scribe *scribe = &pairing->scribe;
	uint64_t horizon = MIN(deadline, recording_horizon(scribe->recording));
	size_t taken = 0, step = 1;

	for (; taken < count && step; taken += step) {
		struct event event = event_read_once(&events[taken]);

		if (event.time > deadline)
			break;
		step = take_short_cut(pairing, event, events + taken, count - taken, horizon);
		pairing->time = MAX(pairing->time, scribe->written);
		if (step)
			continue;
		step = event_kind(event.word) == EVENT_DATA
		               ? take_data(pairing, event, events + taken, count - taken)
		               : take_event(pairing, event, false);
	}
	return taken;
}

bool pairing_take_in_order(struct pairing *pairing, struct event event)
{
	return take_event(pairing, event, true);
}

bool pairing_give_up(struct pairing *pairing, struct event exit)
{
	size_t depth = find_returning(pairing, exit.word, search_floor(pairing));

	if (!depth || frame_at(pairing, depth)->time > exit.time)
		return false;
	leave_kernel(pairing);
	while (depth > 1 && adjoins(pairing, depth))
		depth--;
	park_above(pairing, depth - 1);
	return true;
}

void pairing_finish(struct pairing *pairing, uint64_t time)
{
	close_above(pairing, 0, OP_LEFT_OPEN, pauses_last_seen(pairing, time));
	scribe_clear(&pairing->scribe);
	event_sources_free_own(pairing->own);
}

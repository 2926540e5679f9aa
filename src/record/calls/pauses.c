#include "record/calls/pauses.h"

#include "protocol/heap.h"
#include "record/calls/stacks.h"
#include "record/calls/tallies.h"

uint64_t pauses_last_seen(const struct pairing *pairing, uint64_t time)
{
	struct on_window window =
		windows_find(&pairing->scribe.recording->windows, pairing->on_since);

	return MAX(pairing->time, MIN(time, window.end));
}

/* Later events rely on these, such as on the stacks that a thread sends only once. */
static bool outlasts_pause(uint64_t word)
{
	if (event_kind(word) == EVENT_NOTICE)
		return event_site(word) == NOTICE_LOST;
	if (event_kind(word) != EVENT_DATA || data_type(word) != DATA_HEAP)
		return false;

	unsigned op = heap_word_unpack(event_value(word)).op;
	return op == HEAP_FRAMES || op == HEAP_BLIND || op == HEAP_BORROW;
}

struct on_window pauses_advance(struct pairing *pairing, uint64_t time)
{
	struct on_window window = windows_find(&pairing->scribe.recording->windows, time);

	if (window.start > pairing->on_since) {
		close_above(pairing, 0, OP_LEFT_OPEN, pauses_last_seen(pairing, time));
		pairing->scribe.fresh_notes = 0;
		tallies_lose_track(&pairing->scribe);
	}
	if (time >= window.start)
		pairing->on_since = window.start;
	return window;
}

size_t pauses_pass(struct pairing *pairing, const struct event *events, size_t count,
                   uint64_t *last)
{
	struct event event = event_read_once(events);
	uint64_t time = MAX(event.time, pairing->time);
	struct on_window window = pauses_advance(pairing, time);

	if (time >= window.start) {
		*last = MIN(*last, window.end);
		return 0;
	}

	size_t places = MIN(1 + payload_size(event.word) / EVENT_SIZE, count);
	if (outlasts_pause(event.word))
		pairing_take(pairing, events, places, NEVER);
	return places;
}

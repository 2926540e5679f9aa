#include "record/pairing.h"

#include "record/plain.h"
#include "record/source.h"

enum {
	/* Threaded interpreters jump from function to function for ever; the tree must not grow. */
	MAX_TAIL_CHAIN = 16,
	MAX_SEARCH_DEPTH = 256,
};

void pairing_init(struct pairing *pairing, struct recording *recording, struct parking *parking,
                  uint32_t thread, uint64_t time)
{
	*pairing = (struct pairing){ .parking = parking, .time = time };
	scribe_init(&pairing->scribe, recording, thread, time);
}

static struct frame *top_of(const struct pairing *pairing)
{
	return pairing->scribe.stack.top;
}

static size_t depth_of(const struct pairing *pairing)
{
	return stack_depth(&pairing->scribe.stack);
}

static struct frame *frame_at(const struct pairing *pairing, size_t depth)
{
	return &pairing->scribe.stack.frames[depth];
}

static const struct site *site_of(const struct pairing *pairing, uint64_t word)
{
	return catalog_site(pairing->scribe.recording->catalog, word);
}

/* The depth of the outermost call, above `floor`, that is on one stack with the innermost. */
static size_t stack_base(const struct pairing *pairing, size_t floor)
{
	size_t depth = depth_of(pairing);

	while (depth > floor + 1 && frame_adjoins(frame_at(pairing, depth)))
		depth--;
	return depth;
}

/* Calls that are left behind unannounced may be a coroutine's, so they are kept for later. */
static void park_above(struct pairing *pairing, size_t floor)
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
				scribe_close(&pairing->scribe, OP_SUSPEND, pairing->time);
		parking_add(pairing->parking, parked);
	}
}

static size_t search_floor(const struct pairing *pairing)
{
	return MAX(depth_of(pairing), MAX_SEARCH_DEPTH) - MAX_SEARCH_DEPTH;
}

/* The depth of the innermost frame with this word, if it is near the top; or 0. */
static size_t find_word(const struct pairing *pairing, uint64_t word)
{
	for (size_t depth = depth_of(pairing); depth > search_floor(pairing); depth--)
		if (frame_at(pairing, depth)->word == word)
			return depth;
	return 0;
}

static void resume(struct pairing *pairing, struct parked *parked, uint64_t time)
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

/* The depth of the innermost call at `position` or just above it, or 0. */
static size_t find_enclosing(const struct pairing *pairing, uint64_t position)
{
	size_t budget = MAX_SEARCH_DEPTH;

	for (size_t depth = depth_of(pairing); depth > 0 && budget > 0; depth--) {
		uint64_t found = frame_position(frame_at(pairing, depth));

		if (found - position <= NEAR_POSITIONS)
			return depth;
		/* Calls further down the same stack are about to be closed, which pays for the
		 * visit. */
		budget -= found > position || position - found > UINT32_MAX;
	}
	return 0;
}

/* The depth that is left without the calls at or below `position` on its own stack. */
static size_t depth_outside(const struct pairing *pairing, uint64_t position)
{
	size_t depth = depth_of(pairing);

	while (depth > 0 && position - frame_position(frame_at(pairing, depth)) > NEAR_POSITIONS &&
	       frame_position(frame_at(pairing, depth)) < position &&
	       frame_adjoins(frame_at(pairing, depth)))
		depth--;
	if (depth == 0 || position - frame_position(frame_at(pairing, depth)) > NEAR_POSITIONS)
		return depth_of(pairing);
	while (depth > 0 && position - frame_position(frame_at(pairing, depth)) <= NEAR_POSITIONS)
		depth--;
	return depth;
}

/* An untimed call is known to be running only while it makes calls itself. */
static void close_untimed_but(struct pairing *pairing, uint32_t function)
{
	while (top_of(pairing)->flags & FRAME_UNTIMED &&
	       site_of(pairing, top_of(pairing)->word)->function != function)
		scribe_close(&pairing->scribe, OP_VANISH, pairing->time);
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
			in_order ? parking_take_for_entry(pairing->parking, event) : NULL;
		if (parked)
			resume(pairing, parked, event.time);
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

/* The depth of the innermost call that returns by `exit`, or 0. */
static size_t find_returning(const struct pairing *pairing, uint64_t exit, size_t floor)
{
	size_t depth = depth_of(pairing);

	while (depth > floor && !frame_ends_with(frame_at(pairing, depth), exit))
		depth--;
	return depth > floor ? depth : 0;
}

static bool take_exit(struct pairing *pairing, struct event event, bool in_order)
{
	size_t depth = find_returning(pairing, event.word, 0);

	if (!depth) {
		struct parked *parked =
			in_order ? parking_take_for_exit(pairing->parking, event) : NULL;

		if (!parked)
			return false;
		resume(pairing, parked, event.time);
		depth = find_returning(pairing, event.word, 0);
	}

	size_t chain = depth;
	while (chain < depth_of(pairing) &&
	       event_kind(frame_at(pairing, chain + 1)->word) == EVENT_TAIL &&
	       frame_position(frame_at(pairing, chain + 1)) == event_value(event.word))
		chain++;
	park_above(pairing, chain);
	for (enum op how = OP_RETURN; depth_of(pairing) >= depth; how = OP_TAIL_RETURN)
		scribe_close(&pairing->scribe, how, event.time);
	return true;
}

static void close_above(struct pairing *pairing, size_t floor, enum op how, uint64_t time)
{
	while (depth_of(pairing) > floor)
		scribe_close(&pairing->scribe,
		             top_of(pairing)->flags & FRAME_UNTIMED ? OP_VANISH : how,
		             top_of(pairing)->flags & FRAME_UNTIMED ? pairing->time : time);
}

/* The unwinder has passed one thunk: that of the innermost timed call outside the unwinder. */
static void take_unwound(struct pairing *pairing, struct event event)
{
	size_t depth = depth_outside(pairing, event_value(event.word));

	while (depth > 0 && event_kind(frame_at(pairing, depth)->word) != EVENT_ENTRY)
		depth--;
	close_above(pairing, depth - (depth > 0), OP_UNWIND, event.time);
}

/* Calls on the stack that longjmp lands on are over. Those on other stacks may be coroutines. */
static void take_jump(struct pairing *pairing, struct event event)
{
	uint64_t position = event_value(event.word);
	size_t floor = find_enclosing(pairing, position + 1) ?: depth_outside(pairing, position);
	size_t depth = floor;

	if (floor < depth_of(pairing) &&
	    position - frame_position(frame_at(pairing, floor + 1)) <= NEAR_POSITIONS) {
		do
			depth++;
		while (depth < depth_of(pairing) && frame_adjoins(frame_at(pairing, depth + 1)));
	}
	close_untimed_but(pairing, 0);
	pairing->time = event.time;
	park_above(pairing, depth);
	close_above(pairing, floor, OP_UNWIND, event.time);
}

/* A hidden frame stood for the handler's stack, so that its calls went under the interrupted one.
 */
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

static bool take_notice(struct pairing *pairing, struct event event)
{
	uint64_t value = event_value(event.word);

	switch (event_site(event.word)) {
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

static bool take_event(struct pairing *pairing, struct event event, bool in_order)
{
	struct recording *recording = pairing->scribe.recording;
	unsigned kind = event_kind(event.word);
	const struct site *site = kind < EVENT_NOTICE ? site_of(pairing, event.word) : NULL;
	bool taken = true;

	if (!recording_believes_time(recording, event.time) || kind > EVENT_NOTICE ||
	    (kind < EVENT_NOTICE && !site && event_site(event.word))) {
		recording->scribbled = true;
		return false;
	}
	event.time = MAX(event.time, pairing->time);
	if (kind == EVENT_NOTICE)
		taken = take_notice(pairing, event);
	else if (!site)
		recording->lost++; /* The table of sites is full. */
	else if (kind == EVENT_EXIT)
		taken = take_exit(pairing, event, in_order);
	else
		taken = take_entry(pairing, event, site, in_order);
	if (taken)
		pairing->time = event.time;
	return taken;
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
	pairing->has_data = true;
	close_untimed_but(pairing, 0);
	pairing->time = event.time = MAX(event.time, pairing->time);
	if (event_sources_take(&pairing->scribe, pairing->own, event, bytes_of(place + 1, size)))
		return places;
	recording->scribbled = true;
	return 0;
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
		if (event_kind(event.word) == EVENT_DATA) {
			step = take_data(pairing, event, events + taken, count - taken);
			continue;
		}
		step = take_plain_events(scribe, events + taken, count - taken, horizon);
		pairing->time = MAX(pairing->time, scribe->written);
		if (!step)
			step = take_event(pairing, event, false);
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
	while (depth > 1 && frame_adjoins(frame_at(pairing, depth)))
		depth--;
	park_above(pairing, depth - 1);
	return true;
}

void pairing_finish(struct pairing *pairing, uint64_t time)
{
	close_above(pairing, 0, OP_LEFT_OPEN, MAX(time, pairing->time));
	scribe_clear(&pairing->scribe);
	event_sources_free_own(pairing->own);
}

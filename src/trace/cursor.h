/*
 * cursor.h: the one way through a trace's events. It selects, merges the threads, corrects the
 * times and tells a visitor, while other threads unpack the blocks ahead.
 *
 * Damage that it meets is added to the trace's problems, and the thread goes on from its next
 * block that stands alone. Memory follows the threads that are live at once, not the file's length.
 */
#pragma once

#include "trace/track.h"

enum event_order {
	ORDER_BY_THREAD, /* only within a thread, which is the fastest */
	ORDER_BY_TIME,
	ORDER_BY_TIME_LEAVES_WHOLE, /* the same, but a leaf's end comes right after its entry */
};

struct cursor_options {
	enum event_order order;
	bool is_raw;                 /* leave the probes' cost in */
	uint64_t since_ns, until_ns; /* the events at since_ns and later, but before until_ns */
	const bool *threads;         /* which to read, by id; NULL for all */
	const uint8_t *roles;        /* enum function_role, by function; NULL shows all */
	const uint8_t *frame_roles;  /* with `roles`: the same, by frame of a recorded stack */
	const bool *stacks; /* with `roles`: whether a stack, as events name it, is shown */
	uint32_t max_depth; /* counts only with `roles` */
	void (*on_progress)(double share); /* may be NULL */
};

struct cursor;

/* The trace must outlive it. It serves for one walk. */
struct cursor *cursor_new(struct trace *trace, const struct cursor_options *options);
void cursor_free(struct cursor *cursor);
DEFINE_AUTO(cursor)

/* For a visitor: the walk ends soon, with no word of the calls still open. */
void cursor_stop(struct cursor *cursor);

/* Before the walk: tells one more party, beside the visitor, of each event that fires. */
void cursor_listen(struct cursor *cursor, firing_listener *listener, void *data);

/* During the walk: grows whenever it passes events that were dropped. */
uint64_t cursor_losses_so_far(const struct cursor *cursor);

/* After the walk: the events that the recorder had to drop. */
uint64_t cursor_lost_events(const struct cursor *cursor);

/* After the walk: the time in any call, shown or not, summed over the threads that it read. */
uint64_t cursor_traced_ns(const struct cursor *cursor);

/* A run of entries and returns for the inline loop. */
struct stretch {
	struct track *track; /* NULL at the end */
	const struct track_rules *rules;
	uint64_t limit_ns;
};

/* For cursor_walk(): does all that comes before the next stretch. */
struct stretch cursor_advance(struct cursor *cursor, const struct visitor *visitor, void *view);
bool cursor_finish(struct cursor *cursor, GError **error);

/* Fails only past a limit. With a constant `visitor`, an event costs no call. */
ALWAYS_INLINE bool cursor_walk(struct cursor *cursor, const struct visitor *visitor, void *view,
                               GError **error)
{
	for (struct stretch next; (next = cursor_advance(cursor, visitor, view)).track;)
		track_run(next.track, next.rules, next.limit_ns, visitor, view);
	return cursor_finish(cursor, error);
}

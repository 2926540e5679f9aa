/*
 * track.h: one thread's place in a trace: its block, its open calls and its corrected clock.
 * Private to the cursor. The loop over entries and returns is inline, so that a view's visitor is
 * compiled into it; track.c takes every other event, and every event that is out of bounds.
 */
#pragma once

#include <string.h>

#include "trace/block.h"
#include "trace/visitor.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum {
	COST_SHIFT = 10 /* costs and debts are in ns / 2^COST_SHIFT */
};

enum function_role {
	ROLE_SHOWN = 1,
	ROLE_ROOT = 2, /* calls are shown only from such a function down */
};

/* What the inline loop needs that is the same for every thread. */
struct track_rules {
	const struct trace_site *sites;
	uint32_t site_count;
	uint8_t *roles; /* by function; NULL shows all */
	uint32_t max_depth;
	uint32_t probe_cost, max_debt;
	uint32_t *debts; /* by function, and one more for the root */
};

/* What changes at every event. */
struct pace {
	struct call *top;
	uint64_t now_ns, clock;
	uint64_t ticks; /* into the block */
};

/* From ticks into a block to ns: a rate with 64 bits on each side of the point. */
struct tick_scale {
	uint64_t start_ns, whole, fraction;
};

struct track {
	const struct trace_thread *thread;
	struct pace pace;
	struct call *root, *last; /* the bounds of the stack */
	bool *is_open;            /* by function: whether a shown call of it is */
	struct block *block;      /* the columns are consumed as it is read */
	struct tick_scale scale;
	bool is_visible; /* the view knows of its open calls */
};

ALWAYS_INLINE uint64_t ticks_to_ns(const struct tick_scale *scale, uint64_t ticks)
{
	return scale->start_ns + ticks * scale->whole +
	       (uint64_t)((unsigned __int128)ticks * scale->fraction >> 64);
}

/*
 * Gives the time up to `ns` to the innermost call, less `cost`. What the interval is too short to
 * pay is owed by that function's next ones, so a coarse clock leaves no bias.
 */
ALWAYS_INLINE void pace_advance(struct pace *pace, const struct track_rules *rules, uint64_t ns,
                                uint64_t cost)
{
	uint32_t *debt = &rules->debts[pace->top->function];
	uint64_t owed = *debt + cost;
	uint64_t paid = MIN(ns - pace->now_ns, owed >> COST_SHIFT);
	uint64_t interval = ns - pace->now_ns - paid;

	*debt = MIN(owed - (paid << COST_SHIFT), rules->max_debt);
	pace->now_ns = ns;
	pace->clock += interval;
	pace->top->self_ns += interval;
}

/* There must be room for it. */
ALWAYS_INLINE struct call *pace_push(struct pace *pace, const struct track_rules *rules,
                                     bool *is_open, uint32_t site)
{
	const struct call *caller = pace->top;
	struct call *call = ++pace->top;
	uint32_t function = rules->sites[site].function;

	call->entered_ns = pace->now_ns;
	call->self_ns = call->earlier_ns = 0;
	call->start_clock = pace->clock;
	call->site = site;
	call->function = function;
	call->depth = caller->depth + 1;
	call->tag = caller->tag;
	call->origin = CALL_ENTERED;
	call->is_whole = call->is_shown = call->is_under = true;
	if (G_UNLIKELY(rules->roles)) {
		call->is_under = caller->is_under || rules->roles[function] & ROLE_ROOT;
		if (!call->is_under || !(rules->roles[function] & ROLE_SHOWN) ||
		    call->depth > rules->max_depth) {
			call->depth--;
			call->is_shown = call->is_outermost = false;
			return call;
		}
	}
	call->is_outermost = !is_open[function];
	is_open[function] = true;
	return call;
}

ALWAYS_INLINE void track_tell_enter(const struct track *track, struct call *call, uint64_t time_ns,
                                    const struct visitor *visitor, void *view)
{
	if (visitor->enter && G_LIKELY(call->is_shown))
		visitor->enter(view, track->thread, call, time_ns);
}

ALWAYS_INLINE void pace_pop(struct pace *pace, const struct track *track, enum call_fate fate,
                            const struct visitor *visitor, void *view)
{
	struct call *call = pace->top--;
	struct call_end end = { fate, pace->now_ns, pace->clock - call->start_clock };

	if (G_UNLIKELY(!call->is_shown))
		return;
	track->is_open[call->function] = !call->is_outermost;
	if (visitor->leave)
		visitor->leave(view, track->thread, call, end);
}

/* The site of an entry, or UINT32_MAX if its low bits are missing. */
ALWAYS_INLINE uint32_t peek_site(uint8_t op, const struct bytes *far_sites)
{
	uint16_t low;

	if (op < OP_ENTER_FAR)
		return op - OP_ENTER;
	if (G_UNLIKELY(bytes_left(far_sites) < sizeof(low)))
		return UINT32_MAX;
	memcpy(&low, far_sites->at, sizeof(low));
	return (op - OP_ENTER_FAR) << 16 | low;
}

ALWAYS_INLINE void pass_site(uint8_t op, struct bytes *far_sites)
{
	if (op >= OP_ENTER_FAR)
		far_sites->at += sizeof(uint16_t);
}

/* The ticks into the block after `delta`; past the block's own if it cannot be read. */
ALWAYS_INLINE uint64_t take_ticks(uint64_t ticks, uint8_t delta, struct bytes *long_deltas)
{
	if (delta != DELTA_LONG)
		return ticks + delta;

	uint64_t long_delta = take_varint(long_deltas);

	return long_deltas->overrun || long_delta >= TRACE_MAX_NS ? UINT64_MAX : ticks + long_delta;
}

/* Takes an entry or a return that is in order, or else nothing, and says which. */
ALWAYS_INLINE bool pace_take(struct pace *pace, struct track *track,
                             const struct track_rules *rules, uint8_t op, uint64_t ns,
                             const struct visitor *visitor, void *view)
{
	if (op >= OP_ENTER) {
		struct bytes *far_sites = &track->block->columns[COLUMN_FAR_SITES];
		uint32_t site = peek_site(op, far_sites);

		if (G_UNLIKELY(site >= rules->site_count || pace->top == track->last))
			return false;
		pass_site(op, far_sites);
		pace_advance(pace, rules, ns, rules->probe_cost);
		track_tell_enter(track, pace_push(pace, rules, track->is_open, site), ns, visitor,
		                 view);
		return true;
	}
	if (G_UNLIKELY(op > OP_TAIL_RETURN || pace->top == track->root))
		return false;
	pace_advance(pace, rules, ns, op == OP_RETURN ? rules->probe_cost : 0);
	pace_pop(pace, track, op == OP_RETURN ? FATE_RETURNED : FATE_TAIL_RETURNED, visitor, view);
	return true;
}

/* Takes entries and returns up to `limit_ns`, and stops before any other event. */
ALWAYS_INLINE void track_run(struct track *track, const struct track_rules *rules,
                             uint64_t limit_ns, const struct visitor *visitor, void *view)
{
	const struct block_header *header = &track->block->header;
	struct bytes *columns = track->block->columns;
	const uint8_t *op = columns[COLUMN_OPS].at, *delta = columns[COLUMN_DELTAS].at;
	const uint8_t *end = columns[COLUMN_OPS].end;
	struct pace pace = track->pace;

	for (; op < end; op++, delta++) {
		uint64_t ticks = pace.ticks + *delta;
		struct bytes *long_deltas = &columns[COLUMN_LONG_DELTAS];
		const uint8_t *long_delta = long_deltas->at;

		if (G_UNLIKELY(*delta == DELTA_LONG))
			ticks = take_ticks(pace.ticks, DELTA_LONG, long_deltas);

		uint64_t ns = ticks_to_ns(&track->scale, ticks);

		if (G_UNLIKELY(ticks > header->ticks || ns > limit_ns) ||
		    !pace_take(&pace, track, rules, *op, ns, visitor, view)) {
			long_deltas->at = long_delta;
			break;
		}
		pace.ticks = ticks;
	}
	columns[COLUMN_OPS].at = op;
	columns[COLUMN_DELTAS].at = delta;
	track->pace = pace;
}

/* What the tracks of one walk share. */
struct walk {
	struct trace *trace;
	struct track_rules rules;
	uint64_t since_ns;
	bool sees_all_threads;
	struct suspensions *suspensions;
	const struct visitor *visitor;
	void *view;
	uint64_t lost, traced_ns;
	size_t stack_bytes, block_bytes; /* in memory now */
};

void track_init(struct track *track, struct walk *walk, const struct trace_thread *thread);
void track_clear(struct track *track, struct walk *walk);

/* These return NULL, or how the block is damaged. */

/* Starts on `track->block`, at `start_ns`. With `restarts` its open calls are taken from there. */
const char *track_begin_block(struct track *track, struct walk *walk, uint64_t start_ns,
                              bool restarts);
/* Takes the next event, of whatever kind. */
const char *track_step(struct track *track, struct walk *walk);
const char *track_end_block(struct track *track, struct walk *walk);

/* The time of the next event, or of the end of the block. */
uint64_t track_next_ns(const struct track *track);

/* Tells the view of the open calls, as of `ns`. */
void track_reveal(struct track *track, struct walk *walk, uint64_t ns);

/* Closes the open calls as cut, at `ns`. */
void track_cut(struct track *track, struct walk *walk, uint64_t ns);

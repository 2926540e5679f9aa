/*
 * track.h: one thread's place in a trace: its block, its open calls and its corrected clock.
 * Private to the cursor. The loop over entries and returns is inline, so that a view's visitor is
 * compiled into it; ops.c takes every other event, and every event that is out of bounds.
 */
#pragma once

#include <string.h>

#include "base/inline.h"
#include "events/coding.h"
#include "trace/block.h"
#include "trace/visitor.h"

enum {
	COST_SHIFT = 10 /* costs and debts are in ns / 2^COST_SHIFT */
};

#define MAX_COST (UINT64_C(1) << 62)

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
};

struct track {
	const struct trace_thread *thread;
	struct pace pace;
	struct call *root, *last; /* the bounds of the stack */
	bool *is_open;            /* by function: whether a shown call of it is */
	GArray *waited;           /* by place on the stack, for the calls that have waited */
	struct block *block;      /* the columns are consumed as it is read */
	uint64_t event_ns;        /* of the block's last event so far, or of its start */
	uint32_t long_steps_taken;
	struct heap_history *heap; /* NULL until a block has heap events */
	struct recent_values recent;
	struct value_store values;
	struct call_values *upcoming; /* for the next event, or NULL */
	bool has_noted;               /* the last event only told more of the next */
	bool is_visible;              /* the view knows of its open calls */
};

/*
 * Gives the time up to `ns` to the innermost call, less `cost`. What the interval is too short to
 * pay is owed by that function's next ones, so a coarse clock leaves no bias.
 */
ALWAYS_INLINE void pace_advance(struct pace *pace, const struct track_rules *rules, uint64_t ns,
                                uint64_t cost)
{
	uint32_t *debt = &rules->debts[pace->top->function];
	uint64_t interval = ns - pace->now_ns, payable = MIN(interval, MAX_COST >> COST_SHIFT);
	/* Few steps lie between reading and writing the debt, as the next event waits for it. */
	int64_t balance = *debt + (cost - (payable << COST_SHIFT));
	int64_t unpaid = MAX(balance, balance & ((1 << COST_SHIFT) - 1));

	interval += ((uint64_t)(unpaid - balance) >> COST_SHIFT) - payable;
	*debt = MIN(unpaid, rules->max_debt);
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
	call->values = NULL;
	call->site = site;
	call->function = function;
	call->depth = caller->depth + 1;
	call->tag = caller->tag;
	call->origin = CALL_ENTERED;
	call->is_whole = call->is_shown = call->is_under = true;
	call->has_waited = false;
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

/* What `call`, which is ending, has waited. That is added to its caller's. */
__attribute__((cold)) const struct waited *track_end_waits(struct track *track, struct call *call);

ALWAYS_INLINE void pace_pop(struct pace *pace, struct track *track, enum call_fate fate,
                            const struct visitor *visitor, void *view)
{
	struct call *call = pace->top--;
	struct call_end end = { fate, pace->now_ns, pace->clock - call->start_clock, NULL };

	if (G_UNLIKELY(call->has_waited))
		end.waited = track_end_waits(track, call);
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

/* Follows a track_step(). Takes entries and returns up to `limit_ns`, and stops before all else. */
ALWAYS_INLINE void track_run(struct track *track, const struct track_rules *rules,
                             uint64_t limit_ns, const struct visitor *visitor, void *view)
{
	struct bytes *ops = &track->block->columns[COLUMN_OPS];
	const uint8_t *op = ops->at, *end = ops->end;
	const uint16_t *step = block_next_step(track->block);
	struct pace pace = track->pace;

	for (; op < end; op++, step++) {
		uint64_t ns = pace.now_ns + *step;

		if (G_UNLIKELY(*step == STEP_LONG || ns > limit_ns) ||
		    !pace_take(&pace, track, rules, *op, ns, visitor, view))
			break;
	}
	ops->at = op;
	track->pace = pace;
	track->event_ns = pace.now_ns;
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
	firing_listener *listener; /* beside the visitor; may be NULL */
	void *listener_data;
	bool *shown_stacks; /* as in struct cursor_options */
	bool is_under_all;  /* events outside any root of the scope are shown too */
	uint64_t lost, traced_ns;
	bool *spare_is_open;             /* all false */
	size_t stack_bytes, block_bytes; /* in memory now */
};

static inline const struct visitor *track_audience(const struct track *track,
                                                   const struct walk *walk)
{
	static const struct visitor nobody;

	return track->is_visible ? walk->visitor : &nobody;
}

void track_init(struct track *track, struct walk *walk, const struct trace_thread *thread);
void track_clear(struct track *track, struct walk *walk);

/* Between blocks, a thread need not keep memory in proportion to the number of functions. */
void track_rest(struct track *track, struct walk *walk);
void track_wake(struct track *track, struct walk *walk);

/* Opens a call. NULL if the site is unknown or the stack is at its limit. */
struct call *track_push(struct track *track, struct walk *walk, uint64_t site);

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

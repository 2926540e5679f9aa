/* ops.c: what each kind of event does to a track. The inline loop takes most calls and returns. */
#include "trace/heap/decode.h"
#include "trace/suspensions.h"
#include "trace/waits.h"

static const char *step_enter(struct track *track, struct walk *walk, uint8_t op, uint64_t ns)
{
	struct bytes *far_sites = &track->block->columns[COLUMN_FAR_SITES];

	pace_advance(&track->pace, &walk->rules, ns, walk->rules.probe_cost);

	struct call *call = track_push(track, walk, peek_site(op, far_sites));

	if (!call)
		return "has a call from an unknown site, or one that is too deep";
	pass_site(op, far_sites);
	call->values = track->upcoming;
	track_tell_enter(track, call, ns, track_audience(track, walk), walk->view);
	return NULL;
}

static const char *step_leave(struct track *track, struct walk *walk, uint8_t op, uint64_t ns)
{
	struct pace *pace = &track->pace;

	if (pace->top == track->root)
		return "ends a call that is not open";
	pace_advance(pace, &walk->rules, ns, op == OP_RETURN ? walk->rules.probe_cost : 0);
	if (op == OP_SUSPEND) {
		struct suspension suspension = {
			.process = track->thread->process,
			.site = pace->top->site,
			.entered_ns = pace->top->entered_ns,
			.thread = track->thread->id,
			.is_whole = pace->top->is_whole && track->is_visible,
			.lasted_ns = pace->top->earlier_ns + pace->clock - pace->top->start_clock,
			.overhead_ns = pace->now_ns - pace->clock,
		};

		suspensions_add(walk->suspensions, &suspension);
	}
	pace_pop(pace, track, op, track_audience(track, walk), walk->view);
	return NULL;
}

/*
 * The file gives a resumed call's age uncorrected; what it had lasted is known from its suspension.
 */
static void restore_history(const struct track *track, struct walk *walk, struct call *call,
                            uint64_t age, uint64_t gap)
{
	const struct pace *pace = &track->pace;
	struct suspension past = {
		.process = track->thread->process,
		.site = call->site,
		.entered_ns = pace->now_ns - age,
		.thread = UINT32_MAX,
		.is_whole = walk->sees_all_threads && trace_is_complete(walk->trace) &&
		            pace->now_ns - age >= walk->since_ns,
		.lasted_ns = age - gap,
	};

	if (!suspensions_take(walk->suspensions, &past, past.entered_ns, age) && age == gap)
		suspensions_take(walk->suspensions, &past, pace->now_ns,
		                 0); /* It was entered late. */
	if (past.thread == track->thread->id)
		gap -= MIN(gap, pace->now_ns - pace->clock - past.overhead_ns);
	call->origin = CALL_RESUMED;
	call->is_whole = past.is_whole;
	call->entered_ns = pace->now_ns - age;
	call->earlier_ns = past.lasted_ns;
	call->start_clock -= MIN(gap, pace->now_ns - MIN(walk->since_ns, pace->now_ns));
}

static const char *step_resume(struct track *track, struct walk *walk, struct bytes *operands,
                               uint64_t ns)
{
	uint64_t site = take_varint(operands), age = take_varint(operands);
	uint64_t gap = take_varint(operands);

	pace_advance(&track->pace, &walk->rules, ns, 0);

	struct call *call = operands->overrun ? NULL : track_push(track, walk, site);

	if (!call)
		return "resumes a call from an unknown site, or one that is too deep";
	age = MIN(age, ns);
	restore_history(track, walk, call, age, MIN(gap, age));
	track_tell_enter(track, call, ns, track_audience(track, walk), walk->view);
	return NULL;
}

static void step_lost(struct track *track, struct walk *walk, uint64_t events)
{
	if (!track->is_visible)
		return;
	walk->lost += MIN(events, INT64_MAX - walk->lost);
	if (walk->visitor->lose)
		walk->visitor->lose(walk->view, track->thread, track->pace.top, track->pace.now_ns,
		                    events);
}

/* Rounded up, so that a pause that takes a whole delta leaves none of it. */
static uint64_t ticks_to_ns(const struct block_header *header, uint64_t ticks)
{
	unsigned __int128 span = header->end_ns - header->start_ns;

	return header->ticks
	               ? (MIN(ticks, header->ticks) * span + header->ticks - 1) / header->ticks
	               : 0;
}

static struct call_values *upcoming_values(struct track *track)
{
	size_t depth = track->pace.top - track->root;

	track->has_noted = true;
	return track->upcoming = value_store_at(&track->values, depth + 1, track->upcoming);
}

static bool take_extended(struct track *track, const struct walk *walk, uint64_t type,
                          struct bytes *operands)
{
	uint64_t last = 0;

	for (uint64_t left = take_varint(operands); left > 0 && !operands->overrun; left--)
		last = take_varint(operands);
	if (type != EXTENDED_STACK)
		return true;
	if (last > walk->trace->heap.stacks->len)
		return false;
	upcoming_values(track)->stack = last;
	return true;
}

/* An event that opens and closes nothing. */
static const char *step_aside(struct track *track, struct walk *walk, uint8_t op, uint64_t ns)
{
	struct pace *pace = &track->pace;
	struct bytes *operands = &track->block->columns[COLUMN_OPERANDS];
	uint64_t operand = take_varint(operands), cost = 0;

	if (op == OP_PAUSE) {
		uint64_t paused_ns = ticks_to_ns(&track->block->header, operand);

		pace->now_ns += MIN(paused_ns, ns - pace->now_ns);
	} else if (op == OP_FILTERED) {
		if (__builtin_mul_overflow(operand, walk->rules.probe_cost, &cost) ||
		    cost > MAX_COST)
			cost = MAX_COST;
	} else if (op == OP_EXTENDED) {
		if (!take_extended(track, walk, operand, operands))
			return "names an unknown stack";
	} else if (op != OP_LOST && op != OP_WAIT) {
		return "has an event of an unknown kind";
	}
	if (operands->overrun)
		return "lacks the operands of an event";
	if (op == OP_WAIT)
		track_wait(track, walk, MIN(operand, STATE_UNKNOWN), ns);
	else
		pace_advance(pace, &walk->rules, ns, cost);
	if (op == OP_LOST)
		step_lost(track, walk, operand);
	return NULL;
}

static const char *step_note(struct track *track, struct walk *walk, const struct event_type *type,
                             const struct value *values, uint64_t ns)
{
	struct call *top = track->pace.top;
	struct call_values *call;

	if (type->kind == KIND_ARGUMENTS)
		call = upcoming_values(track);
	else if (top == track->root)
		return "has a result, but no open call";
	else
		top->values = call = value_store_at(&track->values, top - track->root, top->values);
	value_store_put(&track->values, call, type, values);
	pace_advance(&track->pace, &walk->rules, ns, walk->rules.probe_cost);
	track->has_noted = true;
	return NULL;
}

static const char *step_fire(struct track *track, struct walk *walk, uint64_t ns)
{
	struct bytes *fields = &track->block->columns[COLUMN_FIELDS];
	const GPtrArray *types = walk->trace->event_types;
	uint64_t id = take_varint(fields);
	struct call *top = track->pace.top;
	struct firing firing;

	if (id >= types->len ||
	    !take_values(fields, &track->recent, id, types->pdata[id], firing.values))
		return "has an event of an unknown type, or one that lacks its fields";
	firing.type = types->pdata[id];
	if (kind_is_of_call(firing.type->kind))
		return step_note(track, walk, firing.type, firing.values, ns);
	pace_advance(&track->pace, &walk->rules, ns, walk->rules.probe_cost);
	if (!track->is_visible || !(top->is_under || walk->is_under_all))
		return NULL;
	firing.stack = track->upcoming ? track->upcoming->stack : 0;
	firing.type_id = id;
	firing.time_ns = ns;
	firing.clock = track->pace.clock;
	if (walk->listener)
		walk->listener(walk->listener_data, track->thread, top, &firing);
	if (walk->visitor->fire)
		walk->visitor->fire(walk->view, track->thread, top, &firing);
	return NULL;
}

static const char *step_heap(struct track *track, struct walk *walk, uint64_t ns)
{
	const struct visitor *visitor = track_audience(track, walk);
	struct heap_event event;

	if (!heap_decode(walk->trace, track->heap, track->block->columns, &event))
		return HEAP_FLAW;
	pace_advance(&track->pace, &walk->rules, ns, 0);
	if (visitor->heap &&
	    (!walk->shown_stacks || track->pace.top->is_shown || walk->shown_stacks[event.stack]))
		visitor->heap(walk->view, track->thread, track->pace.top, ns, &event);
	return NULL;
}

static const char *step_once(struct track *track, struct walk *walk)
{
	struct bytes *columns = track->block->columns;
	uint64_t ns = track->event_ns = track_next_ns(track);

	track->long_steps_taken += *block_next_step(track->block) == STEP_LONG;

	uint8_t op = *columns[COLUMN_OPS].at++;

	if (op >= OP_ENTER)
		return step_enter(track, walk, op, ns);
	if (op <= OP_SUSPEND)
		return step_leave(track, walk, op, ns);
	if (op == OP_RESUME)
		return step_resume(track, walk, &columns[COLUMN_OPERANDS], ns);
	if (op == OP_EVENT)
		return step_fire(track, walk, ns);
	if (op == OP_HEAP)
		return step_heap(track, walk, ns);
	return step_aside(track, walk, op, ns);
}

/* Notes are taken together with their event, which the inline loop would not give them to. */
const char *track_step(struct track *track, struct walk *walk)
{
	size_t held = track->values.bytes;
	const char *flaw;

	do {
		track->has_noted = false;
		flaw = step_once(track, walk);
		if (!track->has_noted)
			track->upcoming = NULL;
	} while (!flaw && track->has_noted && bytes_left(&track->block->columns[COLUMN_OPS]));
	walk->stack_bytes += track->values.bytes - held;
	return flaw;
}

#include "trace/track.h"

#include "trace/heap/decode.h"
#include "trace/suspensions.h"
#include "trace/waits.h"

enum {
	FIRST_STACK_SIZE = 32,
	SHALLOW = 256,
};

static const struct visitor nobody;

static const struct visitor *audience(const struct track *track, const struct walk *walk)
{
	return track->is_visible ? walk->visitor : &nobody;
}

void track_init(struct track *track, struct walk *walk, const struct trace_thread *thread)
{
	*track = (struct track){
		.thread = thread,
		.root = g_new(struct call, FIRST_STACK_SIZE),
	};
	*track->root = (struct call){ .function = walk->trace->functions->len };
	track->pace.top = track->root;
	track->last = track->root + FIRST_STACK_SIZE - 1;
	walk->stack_bytes += FIRST_STACK_SIZE * sizeof(struct call);
}

static void mark_open_functions(struct track *track, bool is_open)
{
	for (const struct call *call = track->root + 1; call <= track->pace.top; call++)
		if (call->is_shown)
			track->is_open[call->function] = is_open;
}

void track_wake(struct track *track, struct walk *walk)
{
	size_t size = walk->trace->functions->len + 1;

	if (track->is_open)
		return;
	track->is_open =
		walk->spare_is_open ? g_steal_pointer(&walk->spare_is_open) : g_malloc0(size);
	walk->stack_bytes += size;
	mark_open_functions(track, true);
}

static void give_up_is_open(struct track *track, struct walk *walk)
{
	mark_open_functions(track, false);
	g_free(walk->spare_is_open);
	walk->spare_is_open = g_steal_pointer(&track->is_open);
	walk->stack_bytes -= walk->trace->functions->len + 1;
}

void track_rest(struct track *track, struct walk *walk)
{
	if (track->pace.top - track->root <= SHALLOW)
		give_up_is_open(track, walk);
}

void track_clear(struct track *track, struct walk *walk)
{
	if (track->is_open)
		give_up_is_open(track, walk);
	walk->stack_bytes -= (track->last + 1 - track->root) * sizeof(struct call);
	g_free(track->heap);
	walk->stack_bytes -= track->values.bytes;
	value_store_clear(&track->values);
	g_free(track->root);
	g_clear_pointer(&track->waited, g_array_unref);
}

/* NULL if the site is unknown or the stack is at its limit. */
static struct call *push(struct track *track, struct walk *walk, uint64_t site)
{
	size_t depth = track->pace.top - track->root;

	if (site >= walk->rules.site_count || depth == TRACE_MAX_DEPTH)
		return NULL;
	if (track->pace.top == track->last) {
		size_t room = MIN(2 * depth, TRACE_MAX_DEPTH);

		track->root = g_renew(struct call, track->root, room + 1);
		track->pace.top = track->root + depth;
		track->last = track->root + room;
		walk->stack_bytes += (room - depth) * sizeof(struct call);
	}
	return pace_push(&track->pace, &walk->rules, track->is_open, site);
}

static const char *load_stack(struct track *track, struct walk *walk, struct bytes *stack)
{
	uint64_t start_ns = track->block->header.start_ns;

	while (bytes_left(stack)) {
		struct call *call = push(track, walk, take_varint(stack));
		uint64_t age = take_varint(stack);

		if (!call || stack->overrun)
			return "has a stack that makes no sense";
		call->entered_ns = start_ns - MIN(age, start_ns);
	}
	return NULL;
}

static const char *compare_stack(const struct track *track, struct bytes *stack)
{
	const struct call *call = track->root;

	while (call < track->pace.top && take_varint(stack) == call[1].site) {
		take_varint(stack);
		call++;
	}
	if (call < track->pace.top || bytes_left(stack) || stack->overrun)
		return "disagrees with the block before it about the open calls";
	return NULL;
}

const char *track_begin_block(struct track *track, struct walk *walk, uint64_t start_ns,
                              bool restarts)
{
	const struct block_header *header = &track->block->header;
	struct bytes *stack = &track->block->columns[COLUMN_STACK];

	track->event_ns = header->start_ns;
	track->long_steps_taken = 0;
	if (bytes_left(&track->block->columns[COLUMN_HEAP_KINDS])) {
		track->heap = track->heap ?: g_new(struct heap_history, 1);
		heap_decode_begin(track->heap, track->block->columns);
	}
	track->recent = (struct recent_values){ 0 };
	if (restarts) {
		track->pace.now_ns = start_ns;
		track->upcoming = NULL;
	}
	if (!(header->flags & BLOCK_HAS_STACK))
		return NULL;
	return restarts ? load_stack(track, walk, stack) : compare_stack(track, stack);
}

uint64_t track_next_ns(const struct track *track)
{
	const struct block *block = track->block;

	if (!bytes_left(&block->columns[COLUMN_OPS]))
		return block->header.end_ns;
	if (*block_next_step(block) != STEP_LONG)
		return track->event_ns + *block_next_step(block);
	return track->event_ns +
	       g_array_index(block->long_steps, uint64_t, track->long_steps_taken);
}

static const char *step_enter(struct track *track, struct walk *walk, uint8_t op, uint64_t ns)
{
	struct bytes *far_sites = &track->block->columns[COLUMN_FAR_SITES];

	pace_advance(&track->pace, &walk->rules, ns, walk->rules.probe_cost);

	struct call *call = push(track, walk, peek_site(op, far_sites));

	if (!call)
		return "has a call from an unknown site, or one that is too deep";
	pass_site(op, far_sites);
	call->values = track->upcoming;
	track_tell_enter(track, call, ns, audience(track, walk), walk->view);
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
	pace_pop(pace, track, op, audience(track, walk), walk->view);
	return NULL;
}

/* The file gives a resumed call's age uncorrected; what it had lasted is known from its suspension.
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

	struct call *call = operands->overrun ? NULL : push(track, walk, site);

	if (!call)
		return "resumes a call from an unknown site, or one that is too deep";
	age = MIN(age, ns);
	restore_history(track, walk, call, age, MIN(gap, age));
	track_tell_enter(track, call, ns, audience(track, walk), walk->view);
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
	const struct visitor *visitor = audience(track, walk);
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

const char *track_end_block(struct track *track, struct walk *walk)
{
	const struct block *block = track->block;

	if (bytes_left(&block->columns[COLUMN_FAR_SITES]) ||
	    bytes_left(&block->columns[COLUMN_FIELDS]) ||
	    bytes_left(&block->columns[COLUMN_OPERANDS]) || !heap_decode_end(block->columns))
		return "has columns that do not add up";
	if (block->header.end_ns > track->pace.now_ns)
		pace_advance(&track->pace, &walk->rules, block->header.end_ns, 0);
	return NULL;
}

void track_reveal(struct track *track, struct walk *walk, uint64_t ns)
{
	track->pace.now_ns = ns;
	track->is_visible = true;
	track->root->self_ns = 0;
	track->root->start_clock = track->pace.clock;
	for (struct call *call = track->root + 1; call <= track->pace.top; call++) {
		call->origin = CALL_ONGOING;
		call->is_whole = false;
		call->self_ns = call->earlier_ns = 0;
		call->start_clock = track->pace.clock;
		call->tag = call[-1].tag;
		track_tell_enter(track, call, ns, walk->visitor, walk->view);
	}
}

void track_cut(struct track *track, struct walk *walk, uint64_t ns)
{
	if (ns > track->pace.now_ns)
		track_wait(track, walk, track_next_state(track), ns);
	while (track->pace.top > track->root)
		pace_pop(&track->pace, track, FATE_CUT, audience(track, walk), walk->view);
	if (track->is_visible)
		walk->traced_ns +=
			track->pace.clock - track->root->start_clock - track->root->self_ns;
	track->is_visible = false;
}

#include "trace/track.h"

#include "trace/heap/decode.h"
#include "trace/waits.h"

enum {
	FIRST_STACK_SIZE = 32,
	SHALLOW = 256,
};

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

struct call *track_push(struct track *track, struct walk *walk, uint64_t site)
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
		struct call *call = track_push(track, walk, take_varint(stack));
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
		pace_pop(&track->pace, track, FATE_CUT, track_audience(track, walk), walk->view);
	if (track->is_visible)
		walk->traced_ns +=
			track->pace.clock - track->root->start_clock - track->root->self_ns;
	track->is_visible = false;
}

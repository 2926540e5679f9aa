#include "trace/waits.h"

/* Few calls wait, so the figures lie beside the stack and not in every call. */
static struct waited *waited_by(struct track *track, struct call *call)
{
	size_t depth = call - track->root;

	if (!track->waited)
		track->waited = g_array_new(false, false, sizeof(struct waited));
	if (depth >= track->waited->len)
		g_array_set_size(track->waited, depth + 1);

	struct waited *waited = &g_array_index(track->waited, struct waited, depth);

	if (!call->has_waited)
		*waited = (struct waited){ 0 };
	call->has_waited = true;
	return waited;
}

const struct waited *track_end_waits(struct track *track, struct call *call)
{
	const struct waited *waited = waited_by(track, call);

	waited_add(waited_by(track, call - 1), waited);
	return waited;
}

void track_wait(struct track *track, struct walk *walk, enum run_state state, uint64_t ns)
{
	struct pace *pace = &track->pace;
	struct wait wait = { state, pace->now_ns, ns };
	uint64_t clock = pace->clock;

	pace_advance(pace, &walk->rules, ns, 0);
	if (state == STATE_RUNNING || !track->is_visible || !walk->trace->has_waits)
		return;

	struct waited *waited = waited_by(track, pace->top);

	if (state == STATE_BLOCKED)
		waited->blocked_ns += pace->clock - clock;
	else if (state == STATE_PREEMPTED)
		waited->preempted_ns += pace->clock - clock;
	else
		waited->unwatched_ns += pace->clock - clock;
	if (state == STATE_UNKNOWN && ns - wait.start_ns < MIN_NOTABLE_UNWATCHED_NS)
		return;
	if (walk->visitor->wait && (pace->top->is_under || walk->is_under_all))
		walk->visitor->wait(walk->view, track->thread, pace->top, &wait);
}

enum run_state track_next_state(const struct track *track)
{
	if (!track->block)
		return STATE_RUNNING;

	struct bytes ops = track->block->columns[COLUMN_OPS];
	struct bytes operands = track->block->columns[COLUMN_OPERANDS];

	if (!bytes_left(&ops) || *ops.at != OP_WAIT)
		return STATE_RUNNING;

	uint64_t state = take_varint(&operands);

	return MIN(state, STATE_UNKNOWN);
}

#include "trace/cursor.h"

#include "base/error.h"
#include "trace/lane.h"
#include "trace/prefetch.h"
#include "trace/suspensions.h"
#include "trace/turns.h"

enum {
	/* The most that a function may owe: some steps of the clock, so no long call pays much. */
	MAX_EXACT_DEBT_NS = 250,
	MAX_TICK_DEBT_NS = 1600000,

	SHELVE_ABOVE_BYTES = 64 << 20,
	SHELVE_IDLE_NS = 200000,
	MAX_BYTES = 1 << 30,
};

struct thread_state {
	struct lane *lane; /* NULL before its first block and after its last */
	uint32_t blocks_left;
};

/*
 * Threads take turns by key: twice the time of what comes next, plus one if that resumes a call,
 * which another thread may have suspended at the same instant.
 */
struct cursor {
	struct walk walk;
	struct cursor_options options;
	struct thread_state *threads;
	GPtrArray *schedule;
	struct prefetch *prefetch;
	struct turns waiting;
	struct lane *running;
	uint64_t last_key; /* of the running lane's turn */
	bool is_stopped;
};

/* Backwards, each thread's blocks count until one that lets reading start before since_ns. */
static void schedule_blocks(struct cursor *cursor, const struct trace *trace)
{
	const struct cursor_options *options = &cursor->options;
	g_autofree bool *has_start = g_new0(bool, trace->threads->len + 1);
	GPtrArray *schedule = cursor->schedule;

	for (size_t i = trace->blocks->len; i-- > 0;) {
		struct block_place *place = &g_array_index(trace->blocks, struct block_place, i);

		if (has_start[place->thread] || place->start_ns >= options->until_ns ||
		    trace_thread(trace, place->thread)->end_ns < options->since_ns ||
		    (options->threads && !options->threads[place->thread]))
			continue;
		has_start[place->thread] = place->can_start && place->start_ns < options->since_ns;
		cursor->threads[place->thread].blocks_left++;
		g_ptr_array_add(schedule, place);
	}
	for (size_t low = 0, high = schedule->len; low + 1 < high; low++, high--) {
		void *swapped = schedule->pdata[low];

		schedule->pdata[low] = schedule->pdata[high - 1];
		schedule->pdata[high - 1] = swapped;
	}
}

static struct track_rules make_rules(const struct trace *trace,
                                     const struct cursor_options *options)
{
	uint32_t debt_ns = trace->clock == TRACE_CLOCK_TICK ? MAX_TICK_DEBT_NS : MAX_EXACT_DEBT_NS;

	return (struct track_rules){
		.sites = (const struct trace_site *)(void *)trace->sites->data,
		.site_count = trace->sites->len,
		.roles = g_memdup2(options->roles, trace->functions->len),
		.max_depth = options->max_depth,
		.probe_cost = options->is_raw ? 0 : (trace->probe_cost_ps << COST_SHIFT) / 1000,
		.max_debt = debt_ns << COST_SHIFT,
		.debts = g_new0(uint32_t, trace->functions->len + 1),
	};
}

static bool are_all_roots(const struct trace *trace, const uint8_t *roles)
{
	for (guint i = 0; roles && i < trace->functions->len; i++)
		if (!(roles[i] & ROLE_ROOT))
			return false;
	return true;
}

struct cursor *cursor_new(struct trace *trace, const struct cursor_options *options)
{
	struct cursor *cursor = g_new0(struct cursor, 1);

	cursor->options = *options;
	cursor->options.since_ns = MAX(options->since_ns, trace->since_ns);
	cursor->walk = (struct walk){
		.trace = trace,
		.rules = make_rules(trace, options),
		.since_ns = cursor->options.since_ns,
		.sees_all_threads = !options->threads,
		.shown_stacks = g_memdup2(options->stacks, trace->heap.stacks->len + 1),
		.is_under_all = are_all_roots(trace, options->roles),
		.suspensions = suspensions_new(),
	};
	cursor->threads = g_new0(struct thread_state, trace->threads->len);
	cursor->waiting.heap = g_new(struct turn, trace->threads->len);
	cursor->schedule = g_ptr_array_new();
	schedule_blocks(cursor, trace);
	cursor->prefetch = prefetch_new(trace->fd, cursor->schedule);
	return cursor;
}

void cursor_free(struct cursor *cursor)
{
	prefetch_free(cursor->prefetch);
	for (size_t i = 0; i < cursor->walk.trace->threads->len; i++)
		if (cursor->threads[i].lane)
			lane_free(cursor->threads[i].lane, &cursor->walk);
	suspensions_free(cursor->walk.suspensions);
	g_ptr_array_unref(cursor->schedule);
	g_free(cursor->walk.rules.debts);
	g_free(cursor->walk.rules.roles);
	g_free(cursor->walk.shown_stacks);
	g_free(cursor->walk.spare_is_open);
	g_free(cursor->waiting.heap);
	g_free(cursor->threads);
	g_free(cursor);
}

void cursor_stop(struct cursor *cursor)
{
	cursor->is_stopped = true;
}

void cursor_listen(struct cursor *cursor, firing_listener *listener, void *data)
{
	cursor->walk.listener = listener;
	cursor->walk.listener_data = data;
}

uint64_t cursor_losses_so_far(const struct cursor *cursor)
{
	return cursor->walk.lost;
}

uint64_t cursor_lost_events(const struct cursor *cursor)
{
	return MAX(cursor->walk.lost, cursor->walk.trace->end.lost);
}

uint64_t cursor_traced_ns(const struct cursor *cursor)
{
	return cursor->walk.traced_ns;
}

/* The running lane is between blocks. */
static void rest(struct cursor *cursor)
{
	struct lane *lane = g_steal_pointer(&cursor->running);
	struct thread_state *state = &cursor->threads[lane->track.thread->id];

	if (state->blocks_left > 0) {
		track_rest(&lane->track, &cursor->walk);
		return;
	}
	track_cut(&lane->track, &cursor->walk, 0);
	lane_free(g_steal_pointer(&state->lane), &cursor->walk);
}

static void begin_block(struct cursor *cursor, const struct block_place *place)
{
	struct thread_state *state = &cursor->threads[place->thread];

	if (!state->lane)
		state->lane =
			lane_new(&cursor->walk, trace_thread(cursor->walk.trace, place->thread));
	state->blocks_left--;
	cursor->running = state->lane;
	lane_begin_block(state->lane, &cursor->walk, place, prefetch_take(cursor->prefetch));
	if (cursor->options.on_progress)
		cursor->options.on_progress(prefetch_progress(cursor->prefetch));
}

/* False at the end of the trace. */
static bool begin_turn(struct cursor *cursor)
{
	const struct block_place *place = prefetch_peek(cursor->prefetch);
	const struct lane *owner = place ? cursor->threads[place->thread].lane : NULL;
	uint64_t key = turns_first_key(&cursor->waiting);

	if (place && 2 * place->start_ns <= key && !(owner && owner->place)) {
		key = 2 * place->start_ns;
		begin_block(cursor, place);
	} else if (cursor->waiting.count > 0) {
		cursor->running = turns_take(&cursor->waiting).owner;
		lane_wake(cursor->running, &cursor->walk);
	} else {
		return false;
	}
	place = prefetch_peek(cursor->prefetch);
	cursor->last_key =
		MIN(turns_first_key(&cursor->waiting), place ? 2 * place->start_ns : UINT64_MAX);
	cursor->last_key = MAX(cursor->last_key, key);
	return true;
}

/* Ends the turn if what comes next, at `ns`, must wait for other threads. */
static bool gives_way(struct cursor *cursor, uint64_t ns)
{
	struct lane *lane = cursor->running;
	const struct track *track = &lane->track;
	const struct bytes *ops = &track->block->columns[COLUMN_OPS];
	uint8_t op = bytes_left(ops) ? *ops->at : OP_PAUSE;
	uint64_t key = 2 * ns + (op == OP_RESUME);
	bool ends_leaf = op <= OP_UNWIND && bytes_left(ops) < track->block->header.events &&
	                 ops->at[-1] >= OP_ENTER && track->is_visible;

	if (key <= cursor->last_key ||
	    (cursor->options.order == ORDER_BY_THREAD && op != OP_RESUME) ||
	    (cursor->options.order == ORDER_BY_TIME_LEAVES_WHOLE && ends_leaf))
		return false;
	if (cursor->walk.block_bytes > SHELVE_ABOVE_BYTES &&
	    ns - track->pace.now_ns > SHELVE_IDLE_NS)
		lane_shelve(lane, &cursor->walk);
	turns_add(&cursor->waiting, (struct turn){ key, g_steal_pointer(&cursor->running) });
	return true;
}

/* Takes the running lane one step. True if that was an event, so a stretch may follow. */
static bool step(struct cursor *cursor)
{
	struct lane *lane = cursor->running;
	struct track *track = &lane->track;
	struct walk *walk = &cursor->walk;
	uint64_t ns = MIN(track_next_ns(track), cursor->options.until_ns);
	bool reveals = !track->is_visible && ns >= walk->since_ns;

	if (reveals)
		ns = MAX(walk->since_ns, track->pace.now_ns);
	if (gives_way(cursor, ns))
		return false;
	if (reveals) {
		track_reveal(track, walk, ns);
	} else if (ns >= cursor->options.until_ns) {
		track_cut(track, walk, ns);
		lane_end_block(lane, walk, NULL);
	} else if (!bytes_left(&track->block->columns[COLUMN_OPS])) {
		lane_end_block(lane, walk, track_end_block(track, walk));
	} else {
		const char *flaw = track_step(track, walk);

		if (flaw)
			lane_end_block(lane, walk, flaw);
		return !flaw;
	}
	return false;
}

static bool is_over_limit(const struct cursor *cursor)
{
	return cursor->walk.stack_bytes + cursor->walk.block_bytes > MAX_BYTES;
}

static uint64_t stretch_limit(const struct cursor *cursor)
{
	uint64_t end_ns = cursor->running->track.is_visible ? cursor->options.until_ns
	                                                    : cursor->options.since_ns;

	if (cursor->options.order == ORDER_BY_THREAD)
		return end_ns - 1;
	return MIN(end_ns - 1, cursor->last_key / 2);
}

static void run_unseen(struct cursor *cursor)
{
	static const struct visitor nobody;

	track_run(&cursor->running->track, &cursor->walk.rules, stretch_limit(cursor), &nobody,
	          NULL);
}

struct stretch cursor_advance(struct cursor *cursor, const struct visitor *visitor, void *view)
{
	cursor->walk.visitor = visitor;
	cursor->walk.view = view;
	while (!cursor->is_stopped && !is_over_limit(cursor) &&
	       (cursor->running || begin_turn(cursor))) {
		if (!cursor->running->place) {
			rest(cursor);
		} else if (step(cursor)) {
			if (cursor->running->track.is_visible)
				return (struct stretch){ &cursor->running->track,
					                 &cursor->walk.rules,
					                 stretch_limit(cursor) };
			run_unseen(cursor);
		}
	}
	return (struct stretch){ 0 };
}

bool cursor_finish(struct cursor *cursor, GError **error)
{
	if (cursor->options.on_progress)
		cursor->options.on_progress(1);
	if (!is_over_limit(cursor))
		return true;
	return fail(error, ERROR_FAILED,
	            "the threads of %s need over %d MiB at once, which is the limit; "
	            "read some of them at a time with --thread or --process",
	            cursor->walk.trace->path, MAX_BYTES >> 20);
}

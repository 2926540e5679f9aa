#include "analysis/overview.h"

#include "analysis/profiler.h"
#include "analysis/slow_trees.h"
#include "analysis/tree_builder.h"

enum {
	MAX_STINTS = 60000,
	MAX_SLOW_CALLS = 40,
	MAX_SLOW_CALLS_EACH = 3,
};

struct surveyor {
	struct tree_builder builder;
	struct profiler profiler;
	struct overview *overview;
	uint64_t min_stint_ns;
	uint64_t *slow_floors;   /* by function: what a call must exceed to be among the slowest */
	GHashTable *late_starts; /* of the open calls that came onto a stack after their entry */
};

static void *place_key(const struct trace_thread *thread, const struct call *call)
{
	return GSIZE_TO_POINTER((uint64_t)thread->id * (TRACE_MAX_DEPTH + 1) + call->depth);
}

/* Raises the least duration until there is room to spare. */
static void thin_stints(struct surveyor *surveyor)
{
	GArray *stints = surveyor->overview->stints;
	struct stint *all = &g_array_index(stints, struct stint, 0);

	while (stints->len > MAX_STINTS / 2) {
		size_t kept = 0;

		surveyor->min_stint_ns += surveyor->min_stint_ns / 2 + 1;
		for (size_t i = 0; i < stints->len; i++)
			if (all[i].end_ns - all[i].start_ns >= surveyor->min_stint_ns)
				all[kept++] = all[i];
		g_array_set_size(stints, kept);
	}
}

static void keep_stint(struct surveyor *surveyor, struct stint stint)
{
	if (stint.end_ns - stint.start_ns < surveyor->min_stint_ns)
		return;
	if (g_array_append_val(surveyor->overview->stints, stint)->len == MAX_STINTS)
		thin_stints(surveyor);
}

static void survey_wait(void *view, const struct trace_thread *thread, struct call *top,
                        const struct wait *wait)
{
	if (top->depth < MAX_STINT_DEPTH)
		keep_stint(view, (struct stint){ wait->start_ns, wait->end_ns, thread->id,
		                                 NO_FUNCTION, top->depth + 1, wait->state });
}

static void add_stint(struct surveyor *surveyor, const struct trace_thread *thread,
                      const struct call *call, uint64_t end_ns)
{
	struct stint stint = { call->entered_ns, end_ns,      thread->id,
		               call->function,   call->depth, STATE_RUNNING };

	if (call->origin != CALL_ENTERED)
		stint.start_ns = GPOINTER_TO_SIZE(
			g_hash_table_lookup(surveyor->late_starts, place_key(thread, call)));
	keep_stint(surveyor, stint);
}

static void clear_slow_call(void *call)
{
	call_values_free(((struct slow_call *)call)->values);
}

/* Puts it in its place, and drops the last of its function or of all if they are too many. */
static void add_slow_call(struct surveyor *surveyor, const struct slow_call *call)
{
	GArray *calls = surveyor->overview->slow_calls;
	uint64_t *floor = &surveyor->slow_floors[call->stint.function];
	size_t place = 0, siblings = 0;

	while (place < calls->len &&
	       g_array_index(calls, struct slow_call, place).duration_ns >= call->duration_ns)
		place++;
	g_array_insert_val(calls, place, *call);
	for (size_t i = 0; i < calls->len; i++) {
		const struct slow_call *other = &g_array_index(calls, struct slow_call, i);

		siblings += other->stint.function == call->stint.function;
		if (siblings > MAX_SLOW_CALLS_EACH || i == MAX_SLOW_CALLS) {
			*floor = other->duration_ns;
			g_array_remove_index(calls, i);
			return;
		}
	}
}

ALWAYS_INLINE void survey_entry(void *view, const struct trace_thread *thread, struct call *call,
                                uint64_t time_ns)
{
	struct surveyor *surveyor = view;

	tree_builder_enter(&surveyor->builder, thread, call, time_ns);
	if (G_UNLIKELY(call->origin != CALL_ENTERED) && call->depth <= MAX_STINT_DEPTH)
		g_hash_table_insert(surveyor->late_starts, place_key(thread, call),
		                    GSIZE_TO_POINTER(time_ns));
}

ALWAYS_INLINE void survey_end(void *view, const struct trace_thread *thread, struct call *call,
                              struct call_end end)
{
	struct surveyor *surveyor = view;

	tree_builder_leave(&surveyor->builder, thread, call, end);
	profiler_leave(&surveyor->profiler, thread, call, end);
	if (G_UNLIKELY(end.time_ns - call->entered_ns >= surveyor->min_stint_ns) &&
	    call->depth <= MAX_STINT_DEPTH)
		add_stint(surveyor, thread, call, end.time_ns);
	if (G_UNLIKELY(end.stint_ns > surveyor->slow_floors[call->function]) &&
	    call->origin == CALL_ENTERED && call_is_timed(call, end))
		add_slow_call(surveyor,
		              &(struct slow_call){ .stint = { call->entered_ns, end.time_ns,
		                                              thread->id, call->function,
		                                              call->depth, STATE_RUNNING },
		                                   .duration_ns = end.stint_ns,
		                                   .node = call->tag,
		                                   .values = call_values_copy(call->values) });
}

struct overview *overview_new(struct trace *trace, const struct cursor_options *selection,
                              GError **error)
{
	static const struct visitor visitor = { .enter = survey_entry,
		                                .leave = survey_end,
		                                .wait = survey_wait };
	AUTO(overview) overview = g_new0(struct overview, 1);
	AUTO(cursor) cursor = cursor_new(trace, selection);
	g_autofree uint64_t *slow_floors = g_new0(uint64_t, trace->functions->len);
	g_autoptr(GHashTable) late_starts = g_hash_table_new(NULL, NULL);
	struct surveyor surveyor = { tree_builder_start_thinning(cursor),
		                     profiler_start(trace),
		                     overview,
		                     0,
		                     slow_floors,
		                     late_starts };

	overview->events = event_tally_new(trace, cursor);
	overview->stints = g_array_new(false, false, sizeof(struct stint));
	overview->slow_calls = g_array_new(false, false, sizeof(struct slow_call));
	g_array_set_clear_func(overview->slow_calls, clear_slow_call);
	overview->slow_trees = g_ptr_array_new_with_free_func((GDestroyNotify)call_tree_free);

	bool has_walked = cursor_walk(cursor, &visitor, &surveyor, error);

	overview->profile = profiler_finish(&surveyor.profiler, trace);
	overview->tree = tree_builder_finish(&surveyor.builder, has_walked, error);
	overview->min_stint_ns = surveyor.min_stint_ns;
	overview->lost_events = cursor_lost_events(cursor);
	overview->traced_ns = cursor_traced_ns(cursor);
	if (!overview->tree || !find_slow_trees(overview, trace, selection, error))
		return NULL;
	return g_steal_pointer(&overview);
}

void overview_free(struct overview *overview)
{
	event_tally_free(overview->events);
	profile_free(overview->profile);
	g_clear_pointer(&overview->tree, call_tree_free);
	g_array_unref(overview->stints);
	g_array_unref(overview->slow_calls);
	g_ptr_array_unref(overview->slow_trees);
	g_free(overview);
}

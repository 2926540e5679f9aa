#include "analysis/profile.h"

#include "analysis/profiler.h"
#include "base/hash.h"

enum {
	/* Finer slots for all of a large program's functions would take too much memory. */
	MAX_FINE_FUNCTIONS = 4096,
	COARSE_BITS = 3,
};

/* A call that has ended. Whether it was a tail call shows only in how the next one ends. */
struct held_call {
	bool is_held;
	struct call call;
	struct call_end end;
	struct waited waited;
};

struct tally {
	struct sampler sampler;
	const struct trace *trace;

	const bool *callees;
	GHashTable *by_caller;       /* of struct profile_row, as keys */
	struct profile_row **latest; /* by site: the row that its last call went to */
	struct held_call *held;      /* by thread */
};

static struct profile_row empty_row(const struct trace *trace, uint32_t function, uint32_t caller)
{
	struct histogram *durations = g_new(struct histogram, 1);

	*durations = histogram_empty(trace->functions->len <= MAX_FINE_FUNCTIONS ? SLOT_MAX_BITS
	                                                                         : COARSE_BITS);
	return (struct profile_row){ .durations = durations,
		                     .function = function,
		                     .caller = caller };
}

static void clear_row(struct profile_row *row)
{
	histogram_clear(row->durations);
	g_free(row->durations);
}

static void free_row(void *row)
{
	clear_row(row);
	g_free(row);
}

static struct profile *profile_new(void)
{
	return g_memdup2(&(struct profile){ g_ptr_array_new_with_free_func(free_row) },
	                 sizeof(struct profile));
}

void profile_free(struct profile *profile)
{
	g_ptr_array_unref(profile->rows);
	g_free(profile);
}

/* Takes what `row` holds. */
static void keep_row(struct profile *profile, struct profile_row *row)
{
	if (row->calls || row->total_ns || row->self_ns)
		g_ptr_array_add(profile->rows, g_memdup2(row, sizeof(*row)));
	else
		clear_row(row);
}

struct profiler profiler_start(const struct trace *trace)
{
	struct profile_row *rows = g_new(struct profile_row, trace->functions->len);

	for (uint32_t id = 0; id < trace->functions->len; id++)
		rows[id] = empty_row(trace, id, NO_FUNCTION);
	return (struct profiler){ rows, sampler_start() };
}

struct profile *profiler_finish(struct profiler *profiler, const struct trace *trace)
{
	struct profile *profile = profile_new();

	sampler_end(&profiler->sampler);
	for (uint32_t id = 0; id < trace->functions->len; id++)
		keep_row(profile, &profiler->by_function[id]);
	g_free(profiler->by_function);
	return profile;
}

struct profile *profile_by_function(const struct trace *trace, struct cursor *cursor,
                                    GError **error)
{
	static const struct visitor visitor = { .leave = profiler_leave };
	struct profiler profiler = profiler_start(trace);
	bool has_walked = cursor_walk(cursor, &visitor, &profiler, error);
	AUTO(profile) profile = profiler_finish(&profiler, trace);

	return has_walked ? g_steal_pointer(&profile) : NULL;
}

static guint hash_row(const void *key)
{
	const struct profile_row *row = key;

	return hash_two(row->caller, row->function);
}

static gboolean is_same_row(const void *left, const void *right)
{
	const struct profile_row *a = left, *b = right;

	return a->function == b->function && a->caller == b->caller;
}

static struct profile_row *row_for(struct tally *tally, const struct profile_row *key)
{
	struct profile_row *row = g_hash_table_lookup(tally->by_caller, key);

	if (!row) {
		row = g_new(struct profile_row, 1);
		*row = empty_row(tally->trace, key->function, key->caller);
		g_hash_table_add(tally->by_caller, row);
	}
	return row;
}

/* `next` is the call that ended next on its thread, if that ended with a tail call. */
static void release_call(struct tally *tally, struct held_call *held, const struct call *next)
{
	const struct trace_site *site = trace_site(tally->trace, held->call.site);
	struct profile_row key = { .function = site->function, .caller = site->caller };

	/* The return address of a tail call is its caller's. */
	if (next && trace_site(tally->trace, next->site)->caller == site->caller &&
	    trace_site(tally->trace, next->site)->offset == site->offset)
		key.caller = next->function;

	struct profile_row **latest = &tally->latest[held->call.site];

	if (!*latest || (*latest)->caller != key.caller)
		*latest = row_for(tally, &key);
	profile_row_add(*latest, &tally->sampler, &held->call, held->end);
	held->is_held = false;
}

ALWAYS_INLINE void add_by_caller(void *view, const struct trace_thread *thread, struct call *call,
                                 struct call_end end)
{
	struct tally *tally = view;
	struct held_call *held = &tally->held[thread->id];

	if (held->is_held)
		release_call(tally, held, end.fate == FATE_TAIL_RETURNED ? call : NULL);
	if (!tally->callees[call->function])
		return;
	*held = (struct held_call){ true, *call, end,
		                    end.waited ? *end.waited : (struct waited){ 0 } };
	held->end.waited = &held->waited;
}

struct profile *profile_by_caller(const struct trace *trace, struct cursor *cursor,
                                  const bool *callees, GError **error)
{
	static const struct visitor visitor = { .leave = add_by_caller };
	g_autoptr(GHashTable) rows = g_hash_table_new_full(hash_row, is_same_row, g_free, NULL);
	g_autofree struct held_call *held = g_new0(struct held_call, trace->threads->len);
	g_autofree struct profile_row **latest = g_new0(struct profile_row *, trace->sites->len);
	struct tally tally = {
		.sampler = sampler_start(),
		.trace = trace,
		.callees = callees,
		.by_caller = rows,
		.latest = latest,
		.held = held,
	};
	AUTO(profile) profile = profile_new();
	bool has_walked = cursor_walk(cursor, &visitor, &tally, error);
	GHashTableIter each;
	void *row;

	for (uint32_t id = 0; id < trace->threads->len; id++)
		if (held[id].is_held)
			release_call(&tally, &held[id], NULL);
	sampler_end(&tally.sampler);
	for (g_hash_table_iter_init(&each, rows); g_hash_table_iter_next(&each, &row, NULL);)
		keep_row(profile, row);
	return has_walked ? g_steal_pointer(&profile) : NULL;
}

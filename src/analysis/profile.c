#include "analysis/profile.h"

enum {
	/* Finer slots for all of a large program's functions would take too much memory. */
	MAX_FINE_ROWS = 4096,
	COARSE_BITS = 3,
};

ALWAYS_INLINE void add_call(void *rows_by_site, G_GNUC_UNUSED const struct trace_thread *thread,
                            struct call *call, struct call_end end)
{
	struct profile_row *row = ((struct profile_row **)rows_by_site)[call->site];

	row->calls += call->origin == CALL_ENTERED;
	row->self_ns += call->self_ns;
	row->total_ns += end.stint_ns * call->is_outermost;
	if (G_LIKELY(call_is_timed(call, end)))
		histogram_add(&row->durations, call_duration(call, end));
}

/* Returns each site's row. The sites that are not wanted share one, which has no function. */
static struct profile_row **assign_rows(GArray *rows, const struct trace *trace,
                                        const bool *callees)
{
	g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
	g_autofree uint32_t *place_of_site = g_new(uint32_t, trace->sites->len);
	struct profile_row **rows_by_site = g_new(struct profile_row *, trace->sites->len);

	for (uint32_t id = 0; id < trace->sites->len; id++) {
		const struct trace_site *site = trace_site(trace, id);
		bool is_wanted = !callees || callees[site->function];
		struct profile_row row = {
			.function = is_wanted ? site->function : NO_FUNCTION,
			.caller = is_wanted && callees ? site->caller : NO_FUNCTION,
		};
		/* Only the low half is hashed, so it has some of both. */
		void *key = GSIZE_TO_POINTER((uint64_t)row.caller << 32 |
		                             (row.function + row.caller * 0x9e3779b1U));

		if (!g_hash_table_contains(places, key)) {
			g_hash_table_insert(places, key, GUINT_TO_POINTER(rows->len));
			g_array_append_val(rows, row);
		}
		place_of_site[id] = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
	}
	for (uint32_t id = 0; id < trace->sites->len; id++)
		rows_by_site[id] = &g_array_index(rows, struct profile_row, place_of_site[id]);
	return rows_by_site;
}

static void clear_row(void *row)
{
	histogram_clear(&((struct profile_row *)row)->durations);
}

static void drop_idle_rows(GArray *rows)
{
	for (size_t i = rows->len; i-- > 0;) {
		const struct profile_row *row = &g_array_index(rows, struct profile_row, i);

		if (row->function == NO_FUNCTION || !(row->calls || row->total_ns || row->self_ns))
			g_array_remove_index_fast(rows, i);
	}
}

struct profile *profile_new(const struct trace *trace, struct cursor *cursor, const bool *callees,
                            GError **error)
{
	static const struct visitor visitor = { .leave = add_call };
	AUTO(profile) profile = g_new(struct profile, 1);
	GArray *rows = profile->rows = g_array_new(false, false, sizeof(struct profile_row));
	g_autofree struct profile_row **rows_by_site = assign_rows(rows, trace, callees);

	g_array_set_clear_func(rows, clear_row);
	for (size_t i = 0; i < rows->len; i++)
		g_array_index(rows, struct profile_row, i).durations =
			histogram_empty(rows->len <= MAX_FINE_ROWS ? SLOT_MAX_BITS : COARSE_BITS);
	if (!cursor_walk(cursor, &visitor, rows_by_site, error))
		return NULL;
	drop_idle_rows(rows);
	return g_steal_pointer(&profile);
}

void profile_free(struct profile *profile)
{
	g_array_unref(profile->rows);
	g_free(profile);
}

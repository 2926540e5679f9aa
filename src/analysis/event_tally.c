#include "analysis/event_tally.h"

#include "base/compare.h"
#include "base/hash.h"

enum {
	/* A program may begin spans that it never ends. */
	MAX_OPEN_SPANS = 1 << 16
};

/* The beginnings of one span on one thread, the innermost last. */
struct open_spans {
	const struct event_count *row;
	uint32_t thread;
	uint64_t losses; /* the walk's, when the last was pushed */
	GQueue clocks;
};

struct event_tally {
	const struct cursor *cursor;
	GHashTable *by_name; /* owns the rows */
	GHashTable *open;
	struct event_count *by_type[];
};

static guint hash_open(const void *key)
{
	const struct open_spans *open = key;

	return hash_two((uintptr_t)open->row, open->thread);
}

static gboolean is_same_open(const void *left, const void *right)
{
	const struct open_spans *a = left, *b = right;

	return a->row == b->row && a->thread == b->thread;
}

static void free_open(void *open)
{
	g_queue_clear(&((struct open_spans *)open)->clocks);
	g_free(open);
}

static GQueue *open_clocks(struct event_tally *tally, const struct event_count *row,
                           uint32_t thread)
{
	struct open_spans key = { .row = row, .thread = thread };
	struct open_spans *open = g_hash_table_lookup(tally->open, &key);

	if (!open)
		g_hash_table_add(tally->open, open = g_memdup2(&key, sizeof(key)));
	/* The lost events may have ended those that are open. */
	if (open->losses != cursor_losses_so_far(tally->cursor))
		g_queue_clear(&open->clocks);
	open->losses = cursor_losses_so_far(tally->cursor);
	return &open->clocks;
}

static void begin_span(GQueue *clocks, uint64_t clock)
{
	if (clocks->length == MAX_OPEN_SPANS)
		g_queue_pop_head(clocks);
	g_queue_push_tail(clocks, GSIZE_TO_POINTER(clock));
}

static void end_span(struct event_count *row, GQueue *clocks, uint64_t clock)
{
	if (g_queue_is_empty(clocks))
		return;

	uint64_t ns = clock - GPOINTER_TO_SIZE(g_queue_pop_tail(clocks));

	row->min_ns = row->timed++ ? MIN(row->min_ns, ns) : ns;
	row->max_ns = MAX(row->max_ns, ns);
	row->total_ns += ns;
}

static void add_value(struct event_count *row, int64_t value, uint64_t time_ns)
{
	row->least = row->has_values ? MIN(row->least, value) : value;
	row->most = row->has_values ? MAX(row->most, value) : value;
	row->has_values = true;
	if (time_ns >= row->last_ns) {
		row->last = value;
		row->last_ns = time_ns;
	}
}

static void count_event(void *data, const struct trace_thread *thread,
                        G_GNUC_UNUSED struct call *top, const struct firing *firing)
{
	struct event_tally *tally = data;
	struct event_count *row = tally->by_type[firing->type_id];
	enum pwire_kind kind = firing->type->kind;

	row->count += kind != PWIRE_KIND_SPAN_END;
	if (kind == PWIRE_KIND_SPAN_BEGIN)
		begin_span(open_clocks(tally, row, thread->id), firing->clock);
	else if (kind == PWIRE_KIND_SPAN_END)
		end_span(row, open_clocks(tally, row, thread->id), firing->clock);
	else if (kind == PWIRE_KIND_COUNTER)
		add_value(row, firing->values->word, firing->time_ns);
}

struct event_tally *event_tally_new(const struct trace *trace, struct cursor *cursor)
{
	const GPtrArray *types = trace->event_types;
	struct event_tally *tally = g_malloc(sizeof(*tally) + types->len * sizeof(void *));

	tally->cursor = cursor;
	tally->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	tally->open = g_hash_table_new_full(hash_open, is_same_open, free_open, NULL);
	for (guint id = 0; id < types->len; id++) {
		const struct event_type *type = types->pdata[id];
		struct event_count blank = { .name = type->name,
			                     .kind = event_kind_name(type->kind) };
		g_autofree char *key = g_strconcat(blank.kind, " ", blank.name, NULL);

		if (!g_hash_table_contains(tally->by_name, key))
			g_hash_table_insert(tally->by_name, g_strdup(key),
			                    g_memdup2(&blank, sizeof(blank)));
		tally->by_type[id] = g_hash_table_lookup(tally->by_name, key);
	}
	cursor_listen(cursor, count_event, tally);
	return tally;
}

void event_tally_free(struct event_tally *tally)
{
	g_hash_table_unref(tally->open);
	g_hash_table_unref(tally->by_name);
	g_free(tally);
}

static int compare_rows(const void *left, const void *right)
{
	const struct event_count *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(b->count, a->count) ?: strcmp(a->name, b->name) ?: strcmp(a->kind, b->kind);
}

GPtrArray *event_tally_rows(const struct event_tally *tally)
{
	GPtrArray *rows = g_ptr_array_new();
	GHashTableIter each;
	void *row;

	for (g_hash_table_iter_init(&each, tally->by_name);
	     g_hash_table_iter_next(&each, NULL, &row);)
		if (((struct event_count *)row)->count)
			g_ptr_array_add(rows, row);
	g_ptr_array_sort(rows, compare_rows);
	return rows;
}

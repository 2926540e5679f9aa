#include "aggregate/board.h"

#include <stdlib.h>

#include "aggregate/kernel/cells.h"
#include "base/compare.h"
#include "base/escape.h"
#include "base/lock.h"
#include "session/timebase.h"

/* Rows only grow, so to stop or reset a histogram is to leave out some of their growth. */
struct entry {
	struct series series;
	struct histogram fed;
	struct reading *left_out; /* or NULL */
	struct reading *frozen;   /* what it shows while it does not count; else NULL */
	uint64_t max;             /* from before it last began to count */
	uint32_t resets;
	bool is_stopped, is_removed;
};

struct board {
	struct session *session;
	GMutex lock;
	uint64_t clock_ns, running_since_ns; /* the second is 0 while the clock stands */
	GPtrArray *entries;
	bool is_fed, is_paused, is_all_stopped;
	GHashTable *names; /* as they are shown, to how many have asked for each */
	GStringChunk *texts;
};

static void entry_free(void *data)
{
	g_autofree struct entry *entry = data;

	histogram_clear(&entry->fed);
	g_clear_pointer(&entry->left_out, reading_free);
	g_clear_pointer(&entry->frozen, reading_free);
}

struct board *board_new(struct session *session)
{
	struct board *board = g_new(struct board, 1);

	*board = (struct board){
		.session = session,
		.entries = g_ptr_array_new_with_free_func(entry_free),
		.names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.texts = g_string_chunk_new(4096),
	};
	return board;
}

struct board *board_new_fed(struct session *session)
{
	struct board *board = board_new(session);

	board->is_fed = true;
	return board;
}

void board_feed(struct board *board, uint32_t id, uint64_t value)
{
	LOCKED(&board->lock);
	struct entry *entry = board->entries->pdata[id - 1];

	histogram_add_all(&(struct sample){ &entry->fed, value }, 1);
}

void board_free(struct board *board)
{
	g_ptr_array_unref(board->entries);
	g_hash_table_unref(board->names);
	g_string_chunk_free(board->texts);
	g_free(board);
}

static const char *unique_name(struct board *board, const char *name)
{
	char *shown = printable(name);
	guint uses = GPOINTER_TO_UINT(g_hash_table_lookup(board->names, shown)) + 1;

	g_hash_table_insert(board->names, shown, GUINT_TO_POINTER(uses));
	if (uses == 1)
		return g_string_chunk_insert(board->texts, name);

	g_autofree char *numbered = g_strdup_printf("%s#%u", name, uses);
	return unique_name(board, numbered);
}

static uint64_t read_clock(const struct board *board)
{
	return board->clock_ns +
	       (board->running_since_ns ? monotonic_ns() - board->running_since_ns : 0);
}

void board_run_clock(struct board *board, bool runs)
{
	LOCKED(&board->lock);

	board->clock_ns = read_clock(board);
	board->running_since_ns = runs ? monotonic_ns() : 0;
}

static struct reading *read_source(const struct board *board, const struct entry *entry)
{
	if (board->is_fed)
		return reading_of_histogram(&entry->series, &entry->fed);
	if (entry->series.cells)
		return cells_read(&entry->series);

	struct reading *reading = reading_take(&entry->series, board->session->memory);

	if (!reading)
		*board->session->scribbled = true;
	return reading;
}

static struct reading *read_rows(const struct board *board, const struct entry *entry)
{
	struct reading *reading = read_source(board, entry);

	if (reading)
		reading->counted_ns = read_clock(board);
	return reading;
}

static struct reading *read_entry(const struct board *board, const struct entry *entry)
{
	if (entry->frozen)
		return reading_since(entry->frozen, NULL);

	AUTO(reading) rows = read_rows(board, entry);
	if (!rows || !entry->left_out)
		return g_steal_pointer(&rows);

	struct reading *reading = reading_since(rows, entry->left_out);
	reading->max = reading->histogram.max = MAX(reading->max, entry->max);
	reading->resets = entry->resets;
	return reading;
}

/* It counts on from `shown`, which may be NULL. */
static void restart(const struct board *board, struct entry *entry, const struct reading *shown)
{
	AUTO(reading) rows = read_rows(board, entry);

	if (!rows)
		return;
	g_clear_pointer(&entry->left_out, reading_free);
	entry->left_out = reading_since(rows, shown);
	entry->left_out->max = rows->max;
	entry->max = shown ? shown->max : 0;
	g_clear_pointer(&entry->frozen, reading_free);
}

static void freeze_or_thaw(const struct board *board, struct entry *entry)
{
	bool counts = !entry->is_stopped && !board->is_paused;

	if (counts && entry->frozen)
		restart(board, entry, entry->frozen);
	else if (!counts && !entry->frozen)
		entry->frozen = read_entry(board, entry);
}

const struct series *board_add(struct board *board, struct series series)
{
	LOCKED(&board->lock);

	series.id = board->entries->len + 1;
	if (series.id >= MAX_HISTOGRAMS)
		return NULL;
	series.name = unique_name(board, series.name);
	series.has_no_cpus = board->is_fed;

	struct entry *entry = g_new(struct entry, 1);
	*entry = (struct entry){ .series = series,
		                 .fed = histogram_empty(series.bits),
		                 .is_stopped = board->is_all_stopped };
	g_ptr_array_add(board->entries, entry);
	freeze_or_thaw(board, entry);
	return &entry->series;
}

const struct series *board_series(struct board *board, uint32_t id)
{
	LOCKED(&board->lock);

	return &((const struct entry *)board->entries->pdata[id - 1])->series;
}

static void act(struct board *board, struct entry *entry, enum board_action action)
{
	if (action == BOARD_REMOVE) {
		g_autofree char *shown = printable(entry->series.name);

		g_hash_table_remove(board->names, shown);
		entry->is_removed = true;
	} else if (action == BOARD_RESET) {
		restart(board, entry, NULL);
		entry->resets++;
	} else {
		entry->is_stopped = action == BOARD_STOP;
	}
	freeze_or_thaw(board, entry);
}

void board_act(struct board *board, uint32_t id, enum board_action action)
{
	LOCKED(&board->lock);

	if (id) {
		act(board, board->entries->pdata[id - 1], action);
		return;
	}
	if (action == BOARD_START || action == BOARD_STOP)
		board->is_all_stopped = action == BOARD_STOP && g_hash_table_size(board->names);
	for (guint i = 0; i < board->entries->len; i++)
		act(board, board->entries->pdata[i], action);
}

void board_pause(struct board *board, bool is_paused)
{
	LOCKED(&board->lock);

	board->is_paused = is_paused;
	for (guint i = 0; i < board->entries->len; i++)
		freeze_or_thaw(board, board->entries->pdata[i]);
}

static struct snapshot *snapshot_new(uint64_t time_ns, uint32_t cpu_count)
{
	struct snapshot snapshot = { time_ns, cpu_count,
		                     g_ptr_array_new_with_free_func((GDestroyNotify)reading_free) };

	return g_memdup2(&snapshot, sizeof(snapshot));
}

void snapshot_free(struct snapshot *snapshot)
{
	g_ptr_array_unref(snapshot->readings);
	g_free(snapshot);
}

static bool is_used(const struct board *board, uint32_t id)
{
	const struct series *series =
		&((const struct entry *)board->entries->pdata[id - 1])->series;

	return series->cells ? cells_are_used(series)
	                     : board->session->memory->shared->first_rows[id];
}

static struct snapshot *read_board(struct board *board, bool with_unused)
{
	struct memory *memory = board->session->memory;
	atomic_bool *scribbled = board->session->scribbled;
	LOCKED(&board->lock);
	AUTO(snapshot)
	snapshot = snapshot_new(read_clock(board), memory->bulletin->terms.cpu_count);

	if (memory->shared->canary != SHARED_CANARY)
		*scribbled = true;
	for (guint i = 0; i < board->entries->len && !*scribbled; i++) {
		const struct entry *entry = board->entries->pdata[i];
		const struct series *series = &entry->series;
		bool is_wanted = with_unused || series->is_shown_empty ||
		                 is_used(board, series->gaps_of ?: series->id);
		struct reading *reading =
			is_wanted && !entry->is_removed ? read_entry(board, entry) : NULL;

		if (reading) {
			reading->is_stopped = entry->is_stopped;
			g_ptr_array_add(snapshot->readings, reading);
		}
	}
	return *scribbled ? NULL : g_steal_pointer(&snapshot);
}

struct snapshot *board_read(struct board *board)
{
	return read_board(board, false);
}

struct snapshot *board_read_all(struct board *board)
{
	return read_board(board, true);
}

static int compare_with_reading(const void *series, const void *reading)
{
	return COMPARE(((const struct series *)series)->id,
	               (*(const struct reading *const *)reading)->series->id);
}

const struct reading *snapshot_find(const struct snapshot *snapshot, const struct series *series)
{
	if (!snapshot || !snapshot->readings->len)
		return NULL;

	void **found = bsearch(series, snapshot->readings->pdata, snapshot->readings->len,
	                       sizeof(void *), compare_with_reading);
	return found ? *found : NULL;
}

const struct reading *snapshot_find_before(const struct snapshot *earlier,
                                           const struct reading *later)
{
	const struct reading *reading = snapshot_find(earlier, later->series);

	return reading && reading->resets == later->resets ? reading : NULL;
}

struct snapshot *snapshot_since(const struct snapshot *later, const struct snapshot *earlier)
{
	struct snapshot *snapshot = snapshot_new(later->time_ns, later->cpu_count);

	for (guint i = 0; i < later->readings->len; i++) {
		const struct reading *reading = later->readings->pdata[i];

		g_ptr_array_add(snapshot->readings,
		                reading_since(reading, snapshot_find_before(earlier, reading)));
	}
	return snapshot;
}

#include "aggregate/board.h"

#include <stdlib.h>

#include "base/compare.h"
#include "base/escape.h"
#include "base/lock.h"
#include "session/timebase.h"

struct board {
	struct session *session;
	uint64_t start_ns;
	GMutex lock;
	GPtrArray *series;
	GHashTable *names; /* as they are shown, to how many have asked for each */
	GStringChunk *texts;
};

struct board *board_new(struct session *session)
{
	struct board *board = g_new(struct board, 1);

	*board = (struct board){
		.session = session,
		.start_ns = monotonic_ns(),
		.series = g_ptr_array_new_with_free_func(g_free),
		.names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.texts = g_string_chunk_new(4096),
	};
	return board;
}

void board_free(struct board *board)
{
	g_ptr_array_unref(board->series);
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

const struct series *board_add(struct board *board, struct series series)
{
	LOCKED(&board->lock);

	series.id = board->series->len + 1;
	if (series.id >= MAX_HISTOGRAMS)
		return NULL;
	series.name = unique_name(board, series.name);
	g_ptr_array_add(board->series, g_memdup2(&series, sizeof(series)));
	return board->series->pdata[series.id - 1];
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

struct snapshot *board_read(struct board *board)
{
	struct memory *memory = board->session->memory;
	atomic_bool *scribbled = board->session->scribbled;
	AUTO(snapshot)
	snapshot =
		snapshot_new(monotonic_ns() - board->start_ns, memory->bulletin->terms.cpu_count);

	LOCKED(&board->lock);
	if (memory->shared->canary != SHARED_CANARY)
		*scribbled = true;
	for (guint i = 0; i < board->series->len && !*scribbled; i++) {
		const struct series *series = board->series->pdata[i];

		if (!series->is_shown_empty &&
		    !memory->shared->first_rows[series->gaps_of ?: series->id])
			continue;

		struct reading *reading = reading_take(series, memory);
		if (reading)
			g_ptr_array_add(snapshot->readings, reading);
		else
			*scribbled = true;
	}
	return *scribbled ? NULL : g_steal_pointer(&snapshot);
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

struct snapshot *snapshot_since(const struct snapshot *later, const struct snapshot *earlier)
{
	struct snapshot *snapshot = snapshot_new(later->time_ns, later->cpu_count);

	for (guint i = 0; i < later->readings->len; i++) {
		const struct reading *reading = later->readings->pdata[i];

		g_ptr_array_add(snapshot->readings,
		                reading_since(reading, snapshot_find(earlier, reading->series)));
	}
	return snapshot;
}

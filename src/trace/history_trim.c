/* history_trim.c: which blocks a history drops. */
#include "base/lock.h"
#include "trace/kept.h"

static struct kept_thread *thread_of(const struct history *history, uint32_t id)
{
	return g_hash_table_lookup(history->threads, GUINT_TO_POINTER(id));
}

void history_watch(struct history *history, uint32_t thread, uint64_t since_ns)
{
	LOCKED(&history->lock);

	thread_of(history, thread)->watched_ns = since_ns;
}

void history_hold(struct history *history, uint32_t id, uint64_t since_ns)
{
	LOCKED(&history->lock);
	struct kept_thread *thread = thread_of(history, id);

	if (!thread->held_ns)
		g_ptr_array_add(history->held, g_atomic_rc_box_acquire(thread));
	thread->held_ns = MIN(thread->held_ns ?: UINT64_MAX, since_ns);
}

/* As early as the holds ask for, but no earlier than all the held threads can show. */
uint64_t history_end_holds(struct history *history)
{
	uint64_t wanted_ns = UINT64_MAX, possible_ns = 0;

	for (guint i = 0; i < history->held->len; i++) {
		struct kept_thread *thread = history->held->pdata[i];

		wanted_ns = MIN(wanted_ns, thread->held_ns);
		if (thread->since_ns > thread->held_ns)
			possible_ns = MAX(possible_ns, thread->since_ns);
		thread->held_ns = 0;
	}
	g_ptr_array_set_size(history->held, 0);

	/* Under the tick clock, many blocks that are kept can have the time of one that was
	 * dropped. */
	uint64_t since_ns = MIN(history->extent.since_ns, MAX(wanted_ns, possible_ns));

	return since_ns - (since_ns > 0);
}

static bool is_wanted(const struct kept_block *block)
{
	const struct kept_thread *thread = block->thread;

	return block->header.end_ns >=
	       MIN(thread->watched_ns ?: UINT64_MAX, thread->held_ns ?: UINT64_MAX);
}

static void drop_spared(struct history *history, GSequenceIter *place)
{
	struct kept_block *block = g_sequence_get(place);

	history->spared_bytes -= kept_block_cost(block);
	history->extent.bytes -= kept_block_cost(block);
	block->thread->since_ns = block->header.end_ns + 1;
	g_sequence_remove(place);
}

static void drop_unwanted(struct history *history)
{
	for (GSequenceIter *at = g_sequence_get_begin_iter(history->spared), *next;
	     !g_sequence_iter_is_end(at); at = next) {
		next = g_sequence_iter_next(at);
		if (!is_wanted(g_sequence_get(at)))
			drop_spared(history, at);
	}
}

static void pass_oldest(struct history *history, uint64_t most_spared)
{
	GSequenceIter *oldest = g_sequence_get_begin_iter(history->blocks);
	struct kept_block *block = g_sequence_get(oldest);

	history->extent.since_ns = MAX(history->extent.since_ns, block->header.end_ns + 1);
	history->spared_bytes += kept_block_cost(block);
	g_sequence_move(oldest, g_sequence_search(history->spared, block, kept_block_order, NULL));
	if (!is_wanted(block))
		drop_spared(history, oldest);
	while (history->spared_bytes > most_spared)
		drop_spared(history, g_sequence_get_begin_iter(history->spared));
}

static uint64_t bytes_after(const struct history *history, uint64_t moment_ns)
{
	uint64_t bytes = 0;

	for (GSequenceIter *at = g_sequence_get_end_iter(history->blocks);
	     !g_sequence_iter_is_begin(at);) {
		struct kept_block *block = g_sequence_get(at = g_sequence_iter_prev(at));

		/* Under the tick clock, much that came later can have the same time. */
		if (block->header.end_ns + TIME_MARGIN_NS <= moment_ns)
			break;
		bytes += kept_block_cost(block);
	}
	return bytes;
}

void history_trim(struct history *history, uint64_t size, uint64_t moment_ns, uint64_t extra)
{
	LOCKED(&history->lock);
	uint64_t later = bytes_after(history, moment_ns), most = size + MIN(later, extra);

	drop_unwanted(history);
	/* The newest stays, however large it is. */
	while (history->extent.bytes > most && g_sequence_get_length(history->blocks) > 1)
		pass_oldest(history, size / 2);
}

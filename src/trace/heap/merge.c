#include "trace/heap/merge.h"

#include <inttypes.h>

#include "base/error.h"
#include "trace/heap/decode.h"
#include "trace/prefetch.h"
#include "trace/turns.h"

enum {
	/* Blocks are opened this long before they seem due: far more than two can disagree. */
	MARGIN_NS = 2000000,
	MAX_BYTES = 1 << 30,
};

struct waiting_block {
	struct block *block;
	uint64_t offset;
};

/* One thread. It stands at a heap event of `block`, whose op and delta are taken. */
struct reel {
	uint32_t thread, blocks_left;
	GQueue waiting;
	struct block *block; /* or NULL */
	uint64_t offset, ticks, ns;
	uint32_t long_steps_taken;
	struct heap_history *history;
};

struct heap_merge {
	struct trace *trace;
	void (*on_progress)(double share);
	struct reel *reels;
	GPtrArray *places;
	struct prefetch *prefetch;
	struct turns turns;
	uint64_t now_ns;
	size_t bytes;
};

struct heap_merge *heap_merge_new(struct trace *trace, void (*on_progress)(double share))
{
	struct heap_merge *merge = g_new(struct heap_merge, 1);

	*merge = (struct heap_merge){
		.trace = trace,
		.on_progress = on_progress,
		.reels = g_new0(struct reel, trace->threads->len),
		.places = g_ptr_array_sized_new(trace->blocks->len),
		.turns.heap = g_new(struct turn, trace->threads->len),
		.now_ns = trace->start_ns,
	};
	for (size_t i = 0; i < trace->blocks->len; i++) {
		struct block_place *place = &g_array_index(trace->blocks, struct block_place, i);

		merge->reels[place->thread].thread = place->thread;
		merge->reels[place->thread].blocks_left++;
		g_ptr_array_add(merge->places, place);
	}
	merge->prefetch = prefetch_new(trace->fd, merge->places);
	return merge;
}

void heap_merge_free(struct heap_merge *merge)
{
	prefetch_free(merge->prefetch);
	for (size_t i = 0; i < merge->trace->threads->len; i++) {
		struct reel *reel = &merge->reels[i];

		for (struct waiting_block *next; (next = g_queue_pop_head(&reel->waiting));) {
			block_free(next->block);
			g_free(next);
		}
		g_clear_pointer(&reel->block, block_free);
		g_free(reel->history);
	}
	if (merge->on_progress)
		merge->on_progress(1);
	g_ptr_array_unref(merge->places);
	g_free(merge->turns.heap);
	g_free(merge->reels);
	g_free(merge);
}

/* False if the block has no further heap event. Its times were checked when it was read. */
static inline bool find_event(struct reel *reel)
{
	struct block *block = reel->block;
	struct bytes *columns = block->columns;

	while (bytes_left(&columns[COLUMN_OPS])) {
		uint16_t step = *block_next_step(block);
		uint8_t delta = *columns[COLUMN_DELTAS].at++;

		reel->ticks +=
			delta == DELTA_LONG ? take_varint(&columns[COLUMN_LONG_DELTAS]) : delta;
		reel->ns += step == STEP_LONG ? g_array_index(block->long_steps, uint64_t,
		                                              reel->long_steps_taken++)
		                              : step;
		if (*columns[COLUMN_OPS].at++ == OP_HEAP)
			return true;
	}
	return false;
}

static void end_block(struct heap_merge *merge, struct reel *reel, const char *flaw)
{
	if (!flaw && !heap_decode_end(reel->block->columns))
		flaw = HEAP_FLAW;
	if (flaw)
		trace_add_problem(merge->trace, "the block at byte %" PRIu64 " %s", reel->offset,
		                  flaw);
	merge->bytes -= reel->block->size;
	g_clear_pointer(&reel->block, block_free);
}

static bool begin_block(struct reel *reel)
{
	if (reel->block->flaw || !bytes_left(&reel->block->columns[COLUMN_HEAP_KINDS]))
		return false;
	reel->history = reel->history ?: g_new(struct heap_history, 1);
	reel->ticks = heap_decode_begin(reel->history, reel->block->columns);
	reel->ns = reel->block->header.start_ns;
	reel->long_steps_taken = 0;
	return true;
}

/* Takes a reel with no block to its next event, and has it wait for its turn. */
static void wind_on(struct heap_merge *merge, struct reel *reel)
{
	for (struct waiting_block *next; (next = g_queue_pop_head(&reel->waiting));) {
		reel->block = next->block;
		reel->offset = next->offset;
		g_free(next);
		if (begin_block(reel) && find_event(reel)) {
			turns_add(&merge->turns, (struct turn){ reel->ticks, reel });
			return;
		}
		end_block(merge, reel, reel->block->flaw);
	}
	g_clear_pointer(&reel->history, g_free);
	if (reel->blocks_left == 0)
		turns_add(&merge->turns, (struct turn){ 0, reel });
}

static void open_next_block(struct heap_merge *merge)
{
	const struct block_place *place = prefetch_peek(merge->prefetch);
	struct reel *reel = &merge->reels[place->thread];
	struct waiting_block next = { prefetch_take(merge->prefetch), place->offset };

	merge->bytes += next.block->size;
	reel->blocks_left--;
	g_queue_push_tail(&reel->waiting, g_memdup2(&next, sizeof(next)));
	if (!reel->block)
		wind_on(merge, reel);
	if (merge->on_progress)
		merge->on_progress(prefetch_progress(merge->prefetch));
}

static bool is_due(const struct reel *reel, uint64_t horizon_ns)
{
	return reel->ns + MARGIN_NS < horizon_ns;
}

/* Takes the reel's events for as long as they are sure to come first. */
static struct heap_item *take_turn(struct heap_merge *merge, struct reel *reel, uint64_t horizon_ns,
                                   struct heap_item *item, const struct heap_item *end)
{
	uint64_t last_key = turns_first_key(&merge->turns);

	do {
		bool is_sound = heap_decode(merge->trace, reel->history, reel->block->columns,
		                            &item->event);

		item->time_ns = merge->now_ns = MAX(merge->now_ns, reel->ns);
		item->thread = reel->thread;
		item += is_sound & (reel->ns >= merge->trace->whole_since_ns);
		if (G_UNLIKELY(!is_sound || !find_event(reel))) {
			end_block(merge, reel, is_sound ? NULL : HEAP_FLAW);
			wind_on(merge, reel);
			return item;
		}
	} while (item < end && reel->ticks <= last_key && is_due(reel, horizon_ns));
	turns_add(&merge->turns, (struct turn){ reel->ticks, reel });
	return item;
}

size_t heap_merge_read(struct heap_merge *merge, struct heap_item *items, size_t room,
                       GError **error)
{
	const struct block_place *place = prefetch_peek(merge->prefetch);
	struct heap_item *item = items;

	while (item < items + room && (place || merge->turns.count)) {
		uint64_t horizon_ns = place ? place->start_ns : UINT64_MAX;
		const struct reel *first = merge->turns.count ? merge->turns.heap->owner : NULL;

		if (merge->bytes > MAX_BYTES)
			return fail(
				error, ERROR_FAILED,
				"the threads of %s need over %d MiB at once, which is the limit",
				merge->trace->path, MAX_BYTES >> 20);
		if (place && (!first || (first->block && !is_due(first, horizon_ns)))) {
			open_next_block(merge);
			place = prefetch_peek(merge->prefetch);
			continue;
		}

		struct reel *reel = turns_take(&merge->turns).owner;

		if (reel->block)
			item = take_turn(merge, reel, horizon_ns, item, items + room);
		else
			*item++ = (struct heap_item){ .event.op = HEAP_THREAD_DONE,
				                      .time_ns = merge->now_ns,
				                      .thread = reel->thread };
	}
	return item - items;
}

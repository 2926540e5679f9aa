#include "runtime/heap/stacks.h"

#include <string.h>

#include "runtime/heap/events.h"
#include "runtime/sys.h"

THREAD_LOCAL struct stacks stacks = { .generation = NO_GENERATION };

/* Nobody sees a thread end, so its cache goes with its lane, to the next thread that has that. */
static struct stack_cache *caches[MAX_LANES];

/* Walks the stack into `slot`. False if the recorder did not get all of it. */
static bool send_frames(struct walk *walk, unsigned slot)
{
	uint64_t locations[FRAMES_PER_EVENT];
	unsigned flags = FRAMES_FIRST;

	for (unsigned total = 0; !(flags & FRAMES_LAST); flags &= ~FRAMES_FIRST) {
		unsigned count = walk_frames(walk, locations, FRAMES_PER_EVENT);

		total += count;
		if (total == MAX_STACK_FRAMES)
			locations[count - 1] = LOCATION_TOO_DEEP;
		if (count < FRAMES_PER_EVENT || total == MAX_STACK_FRAMES)
			flags |= FRAMES_LAST;

		struct heap_word word = { HEAP_FRAMES, 0, slot, frames_part(count, flags) };

		if (!writer_emit_data(
			    clock_now(),
			    data_word(DATA_HEAP, count * sizeof(*locations), heap_word_pack(word)),
			    locations))
			return false;
	}
	return true;
}

static unsigned choose_slot(struct stack_cache *cache, unsigned set)
{
	for (unsigned slot = set; slot < set + PREDICTION_WAYS; slot++)
		if (!cache->by_slot[slot].sp || !prediction_is_kept(cache, &cache->by_slot[slot]))
			return slot;
	cache->next_way = cache->next_way * 1664525 + 1013904223;
	return set + (cache->next_way >> 24) % PREDICTION_WAYS;
}

unsigned stack_learn(struct stack_cache *cache, struct frame_state frame, unsigned set)
{
	unsigned slot = choose_slot(cache, set);
	struct prediction *prediction = &cache->by_slot[slot];
	uint64_t room = RING_CHECKS - cache->written % RING_CHECKS;

	if (room < WALK_MAX_CHECKS)
		cache->written += room;

	struct walk walk = { frame, &cache->ring[cache->written % RING_CHECKS],
		             .known_pages = cache->known_pages };

	/* A signal handler may jump away at any point, so the key comes last. */
	prediction->sp = 0;
	atomic_signal_fence(memory_order_seq_cst);
	if (!send_frames(&walk, slot))
		return NO_SLOT;
	for (; walk.check_count % CHECKS_AT_ONCE; walk.check_count++)
		walk.checks[walk.check_count] = walk.checks[0];
	prediction->pc = frame.pc;
	prediction->fp = walk.used_first_fp ? frame.fp : 0;
	prediction->first = cache->written;
	prediction->count = walk.check_count;
	cache->written += walk.check_count;
	atomic_signal_fence(memory_order_seq_cst);
	prediction->sp = frame.sp;
	return slot;
}

static void forget_predictions(struct stack_cache *cache)
{
	cache->epoch = walk_epoch;
	cache->written += RING_CHECKS;
}

void stacks_free_caches(void)
{
	for (size_t i = 0; i < MAX_LANES; i++) {
		if (caches[i]) {
			SYS(SYS_munmap, caches[i], sizeof(*caches[i]));
			caches[i] = NULL;
		}
	}
}

static void adopt_cache(void)
{
	struct writer writer;

	if (!writer_open(&writer))
		return;

	struct stack_cache **cache = &caches[writer.lane - shared->lanes];

	if (!*cache && !(*cache = map_private(0, sizeof(**cache), MAP_NORESERVE)))
		return;
	forget_predictions(*cache);
	memset((*cache)->known_pages, 0, sizeof((*cache)->known_pages));
	stacks.cache = *cache;
	stacks.generation = process.generation;
}

/* Puts the cache right for the next time, if it can. This stack is sent without it. */
unsigned stack_hold_slowly(struct frame_state frame, uint64_t *mask)
{
	*mask = block_signals();

	struct walk walk = { .frame = frame };
	unsigned slot = send_frames(&walk, SCRATCH_SLOT) ? SCRATCH_SLOT : NO_SLOT;

	if (cursor.generation != process.generation) {
		if (SYS(SYS_getpid) != process.pid)
			heap_tell(HEAP_BORROW);
	} else if (stacks.is_busy) {
		return slot;
	} else if (stacks.generation != process.generation) {
		adopt_cache();
	} else {
		forget_predictions(stacks.cache);
	}
	return slot;
}

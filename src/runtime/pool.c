#include "runtime/pool.h"

#include <sys/prctl.h>

#include "runtime/session.h"
#include "runtime/stack_bounds.h"
#include "runtime/sys.h"

static uint32_t program;

/* The lowest free bit, so that the same few chunks stay in the caches. */
static bool claim_bit(_Atomic uint64_t *bits, uint32_t limit, uint32_t *index)
{
	for (uint32_t word = 0; word * 64 < limit; word++) {
		for (uint64_t seen = atomic_load(&bits[word]); ~seen;) {
			uint64_t bit = ~seen & (seen + 1);

			*index = word * 64 + __builtin_ctzll(bit);
			if (*index >= limit)
				return false;
			if (atomic_compare_exchange_weak(&bits[word], &seen, seen | bit))
				return true;
		}
	}
	return false;
}

void pool_return_chunk(uint32_t index)
{
	release_bit(shared->chunk_bits, index);
}

/* Page faults taken one by one would cost more, and be charged to the program's functions. */
static void prefault(struct chunk *chunk, uint32_t index)
{
	_Atomic uint64_t *word = &process.mapped_chunks[index / 64];
	uint64_t bit = UINT64_C(1) << index % 64;

	if (!(*word & bit) && !(atomic_fetch_or(word, bit) & bit))
		SYS(SYS_madvise, chunk, CHUNK_SIZE, MADV_POPULATE_READ);
}

enum pool_result pool_take_cold_chunk(uint32_t limit, uint32_t *index, struct chunk **chunk)
{
	if (!claim_bit(shared->chunk_bits, limit, index))
		return POOL_EMPTY;
	*chunk = session_chunk(*index);
	if (!*chunk) {
		pool_return_chunk(*index);
		return POOL_BROKEN;
	}
	atomic_store_explicit(&(*chunk)->used, CHUNK_START, memory_order_relaxed);
	atomic_store_explicit(&(*chunk)->limit, CHUNK_END, memory_order_relaxed);
	atomic_store_explicit(&(*chunk)->next, 0, memory_order_relaxed);
	return POOL_OK;
}

enum pool_result pool_take_chunk(uint32_t limit, uint32_t *index, struct chunk **chunk)
{
	enum pool_result result = pool_take_cold_chunk(limit, index, chunk);

	if (result == POOL_OK)
		prefault(*chunk, *index);
	return result;
}

enum pool_result pool_open_lane(struct writer *writer)
{
	uint32_t index, first_chunk;

	if (!claim_bit(shared->lane_bits, MAX_LANES, &index))
		return POOL_EMPTY;

	enum pool_result result =
		pool_take_chunk(bulletin->chunk_count, &first_chunk, &writer->chunk);
	if (result != POOL_OK) {
		release_bit(shared->lane_bits, index);
		return result;
	}

	struct lane *lane = writer->lane = &shared->lanes[index];
	lane->first_chunk = first_chunk;
	lane->thread = writer->thread;
	lane->image = writer->image;
	lane->parent_pid = SYS(SYS_getppid);
	lane->program = program;
	lane->stack = stack_bounds_of_thread();
	SYS(SYS_prctl, PR_GET_NAME, lane->name);
	/* Release (A), pairs with the acquire in record/roster.c. */
	atomic_store_explicit(&lane->ready, 1, memory_order_release);
	raise_to(&shared->lane_count, index + 1);
	return POOL_OK;
}

void pool_set_program(struct lane *lane, uint32_t module)
{
	lane->program = program = module + 1;
}

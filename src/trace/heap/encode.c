#include "trace/heap/encode.h"

#include <string.h>

#include "base/hash.h"

#define PEN(column) encoder->pens[(column)-COLUMN_HEAP_KINDS]

struct heap_encoder *heap_encoder_new(void)
{
	/* An event adds one number to each column, and a few short ones besides to the last. */
	const size_t room = (size_t)BLOCK_MAX_EVENTS * VARINT_MAX;
	struct heap_encoder *encoder = g_malloc(sizeof(*encoder) + (HEAP_COLUMNS + 2) * room);

	memset(encoder, 0, sizeof(*encoder));
	for (size_t i = 0; i < HEAP_COLUMNS; i++)
		encoder->start[i] = encoder->pens[i] = (uint8_t *)(encoder + 1) + i * room;
	return encoder;
}

static inline void put(uint8_t **pen, uint64_t value)
{
	*pen = put_short_varint(*pen, value);
}

/* Returns the low bits, if it had to spell the address out. */
static inline unsigned put_address(struct heap_encoder *encoder, uint64_t address, bool frees)
{
	struct heap_history *history = &encoder->history;
	uint8_t *guess = &encoder->positions[address * HASH_MULTIPLIER >> (64 - HEAP_HASH_BITS)];
	uint8_t position = ++history->position;
	uint8_t age = history->recent[*guess] == address ? position - *guess : 0;

	history->recent[position] = address;
	*guess = position;
	*PEN(COLUMN_HEAP_AGES)++ = age;
	if (age)
		return 0;
	put(&PEN(COLUMN_HEAP_ADDRESSES),
	    zigzag((address >> HEAP_ADDRESS_SHIFT) - history->last[!frees]));
	history->last[!frees] = address >> HEAP_ADDRESS_SHIFT;
	return address % (1 << HEAP_ADDRESS_SHIFT);
}

static void put_origin(uint8_t **pen, const struct heap_event *event)
{
	if (event->family == FAMILY_POOL || event->family == FAMILY_CACHE)
		put(pen, event->pool);
	if (heap_family_is_kernel(event->family) && event->op == HEAP_ALLOCATE)
		put(pen, event->gfp);
	if (heap_family_is_kernel(event->family))
		put(pen, event->op == HEAP_ALLOCATE ? event->node : event->past);
}

void heap_encode(struct heap_encoder *encoder, const struct heap_event *event, uint64_t start_ticks)
{
	const struct heap_block *block = &event->block;
	bool frees = heap_op_frees(event->op);
	unsigned low_bits = put_address(encoder, block->address, frees);
	unsigned extras = (event->cpu != encoder->history.cpu ? EXTRA_CPU : 0) |
	                  (block->alignment ? EXTRA_ALIGNMENT : 0) |
	                  low_bits << EXTRA_LOW_BITS_SHIFT;
	uint8_t **more = &PEN(COLUMN_HEAP_EXTRAS);

	if (PEN(COLUMN_HEAP_KINDS) == encoder->start[0])
		put(more, start_ticks);
	*PEN(COLUMN_HEAP_KINDS)++ =
		event->op | event->family << HEAP_FAMILY_SHIFT | (extras ? HEAP_HAS_EXTRAS : 0);
	put(&PEN(COLUMN_HEAP_STACKS), event->stack);
	if (!frees)
		put(&PEN(COLUMN_HEAP_SIZES), block->requested);
	/* It nearly always has one byte. */
	PEN(COLUMN_HEAP_SLACKS) =
		put_varint(PEN(COLUMN_HEAP_SLACKS),
	                   frees ? block->requested : zigzag(block->allocated - block->requested));
	if (G_UNLIKELY(event->family >= FAMILY_POOL))
		put_origin(more, event);
	if (G_LIKELY(!extras))
		return;
	put(more, extras);
	if (extras & EXTRA_CPU)
		put(more, encoder->history.cpu = event->cpu);
	if (extras & EXTRA_ALIGNMENT)
		put(more, block->alignment);
}

void heap_encoder_finish(struct heap_encoder *encoder, struct bytes columns[COLUMN_COUNT])
{
	if (encoder->pens[0] == encoder->start[0])
		return;
	for (size_t i = 0; i < HEAP_COLUMNS; i++) {
		columns[COLUMN_HEAP_KINDS + i] =
			(struct bytes){ .at = encoder->start[i], .end = encoder->pens[i] };
		encoder->pens[i] = encoder->start[i];
	}
	memset(&encoder->history, 0, sizeof(encoder->history));
}

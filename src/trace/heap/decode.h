/* decode.h: takes heap events out of a block's columns, which are untrusted. */
#pragma once

#include <string.h>

#include "trace/heap/codec.h"
#include "trace/trace.h"

#define HEAP_FLAW "has a heap event that makes no sense"

/* Starts on a block that has heap events. Returns the clock's reading at its start. */
static inline uint64_t heap_decode_begin(struct heap_history *history, struct bytes *columns)
{
	*history = (struct heap_history){ 0 };
	return take_varint(&columns[COLUMN_HEAP_EXTRAS]);
}

/* What a pool's or the kernel's event has more than others. False if it makes no sense. */
static inline bool take_origin(const struct trace_heap *heap, struct bytes *in,
                               struct heap_event *event)
{
	bool is_kernel = heap_family_is_kernel(event->family), is_sound = true;

	if (event->family == FAMILY_POOL || event->family == FAMILY_CACHE) {
		uint64_t pool = take_varint(in);

		is_sound = pool < (is_kernel ? heap->caches : heap->pools)->len;
		event->pool = pool;
	}
	if (is_kernel && event->op == HEAP_ALLOCATE) {
		uint64_t gfp = take_varint(in), node = take_varint(in);

		is_sound &= gfp < heap->gfps->len && node <= UINT16_MAX;
		event->gfp = gfp;
		event->node = node;
	} else if (is_kernel) {
		event->past = take_varint(in);
	}
	return is_sound && event->family < HEAP_FAMILIES && (!is_kernel || event->op <= HEAP_FREE);
}

/* False if the event is missing or makes no sense. An overrun shows in heap_decode_end(). */
static inline bool heap_decode(const struct trace *trace, struct heap_history *history,
                               struct bytes *columns, struct heap_event *event)
{
	struct bytes *more = &columns[COLUMN_HEAP_EXTRAS];

	if (!bytes_left(&columns[COLUMN_HEAP_KINDS]) || !bytes_left(&columns[COLUMN_HEAP_AGES]))
		return false;

	uint8_t kind = *columns[COLUMN_HEAP_KINDS].at++, age = *columns[COLUMN_HEAP_AGES].at++;
	uint8_t op = kind % (1 << HEAP_FAMILY_SHIFT);
	uint8_t family = (kind & ~HEAP_HAS_EXTRAS) >> HEAP_FAMILY_SHIFT;
	bool frees = heap_op_frees(op);
	uint64_t stack = take_short_varint(&columns[COLUMN_HEAP_STACKS]);
	uint64_t slack = take_tiny_varint(&columns[COLUMN_HEAP_SLACKS]);
	uint64_t requested = frees ? slack : take_short_varint(&columns[COLUMN_HEAP_SIZES]);
	uint64_t allocated = frees ? 0 : requested + unzigzag(slack);

	*event = (struct heap_event){ .op = op, .family = family, .stack = stack };

	bool is_sound = G_LIKELY(family < FAMILY_POOL) || take_origin(&trace->heap, more, event);
	uint64_t extras = kind & HEAP_HAS_EXTRAS ? take_varint(more) : 0;
	uint8_t position = ++history->position;
	uint64_t address = history->recent[(uint8_t)(position - age)];

	if (!age) {
		history->last[!frees] +=
			unzigzag(take_short_varint(&columns[COLUMN_HEAP_ADDRESSES]));
		address = history->last[!frees] << HEAP_ADDRESS_SHIFT |
		          extras >> EXTRA_LOW_BITS_SHIFT;
	}
	history->recent[position] = address;
	if (extras & EXTRA_CPU)
		history->cpu = take_varint(more) % HEAP_CPUS;
	event->cpu = history->cpu;
	event->block = (struct heap_block){ address, requested, allocated,
		                            extras & EXTRA_ALIGNMENT ? take_varint(more) : 0 };
	return is_sound && stack <= trace->heap.stacks->len &&
	       (frees || (requested | allocated) < HEAP_MAX_SIZE);
}

/* Whether the events used the columns up exactly. */
static inline bool heap_decode_end(const struct bytes *columns)
{
	for (int id = COLUMN_HEAP_KINDS; id < COLUMN_HEAP_KINDS + HEAP_COLUMNS; id++)
		if (bytes_left(&columns[id]) || columns[id].overrun)
			return false;
	return true;
}

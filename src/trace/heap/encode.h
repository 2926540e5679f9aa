/* encode.h: gathers one block's heap events into their columns. */
#pragma once

#include "trace/heap/codec.h"

struct heap_encoder {
	uint8_t *start[HEAP_COLUMNS], *pens[HEAP_COLUMNS];
	struct heap_history history;
	uint8_t positions[1 << HEAP_HASH_BITS]; /* where in the history an address may be */
};

/* It has room for a whole block. Free it with g_free(). */
struct heap_encoder *heap_encoder_new(void);

/* `start_ticks` is the clock's reading at the start of the block. */
void heap_encode(struct heap_encoder *encoder, const struct heap_event *event,
                 uint64_t start_ticks);

/* Fills in the heap's columns, which last until the next event. That one starts a new block. */
void heap_encoder_finish(struct heap_encoder *encoder, struct bytes columns[COLUMN_COUNT]);

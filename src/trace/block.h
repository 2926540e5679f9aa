/* block.h: reads one block of a trace file, checks it and unpacks it. Thread-safe. */
#pragma once

#include <glib.h>

#include "base/auto.h"
#include "base/bytes.h"
#include "trace/format.h"

enum {
	STEP_LONG = UINT16_MAX
};

struct block {
	const char *flaw; /* NULL, or how it is damaged; it then has no columns */
	struct block_header header;
	struct bytes columns[COLUMN_COUNT];
	uint16_t *steps;    /* for each event, the ns since the one before, or STEP_LONG */
	GArray *long_steps; /* a uint64_t for each STEP_LONG */
	uint8_t *memory;    /* of the columns */
	size_t size;        /* of all that it holds */
};

/* Whether the magic number and the checksum are right. */
bool block_header_is_sound(const struct block_header *header);

/* False unless a sound header is there. */
bool block_read_header(int fd, uint64_t offset, struct block_header *header);

struct block *block_read(int fd, uint64_t offset);
void block_free(struct block *block);
DEFINE_AUTO(block)

/* The next event's, if there is one. */
static inline const uint16_t *block_next_step(const struct block *block)
{
	return block->steps + block->header.events - bytes_left(&block->columns[COLUMN_OPS]);
}

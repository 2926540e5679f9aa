/* block.h: reads one block of a trace file, checks it and unpacks it. Thread-safe. */
#pragma once

#include "base/auto.h"
#include "base/bytes.h"
#include "trace/format.h"

struct block {
	const char *flaw; /* NULL, or how it is damaged; it then has no columns */
	struct block_header header;
	struct bytes columns[COLUMN_COUNT];
	size_t size; /* of `memory` */
	uint8_t *memory;
};

/* Whether the magic number and the checksum are right. */
bool block_header_is_sound(const struct block_header *header);

/* False unless a sound header is there. */
bool block_read_header(int fd, uint64_t offset, struct block_header *header);

struct block *block_read(int fd, uint64_t offset);
void block_free(struct block *block);
DEFINE_AUTO(block)

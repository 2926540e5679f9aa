#include "trace/block.h"

#include <string.h>
#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>

#include "trace/steps.h"

bool block_header_is_sound(const struct block_header *header)
{
	return header->magic == BLOCK_MAGIC && header->size <= BLOCK_MAX_SIZE &&
	       header->header_checksum ==
	               XXH3_64bits(header, offsetof(struct block_header, header_checksum));
}

bool block_read_header(int fd, uint64_t offset, struct block_header *header)
{
	return pread(fd, header, sizeof(*header), offset) == sizeof(*header) &&
	       block_header_is_sound(header);
}

static void free_unpacker(void *zstd)
{
	ZSTD_freeDCtx(zstd);
}

static ZSTD_DCtx *own_unpacker(void)
{
	static GPrivate key = G_PRIVATE_INIT(free_unpacker);

	if (!g_private_get(&key))
		g_private_set(&key, ZSTD_createDCtx());
	return g_private_get(&key);
}

struct packed_column {
	struct bytes frame;
	size_t size;
};

static bool find_columns(struct bytes payload, struct packed_column columns[COLUMN_COUNT])
{
	while (bytes_left(&payload)) {
		uint32_t id = take_uint(&payload, 4), size = take_uint(&payload, 4);
		struct bytes frame = take_bytes(&payload, take_uint(&payload, 4));

		if (payload.overrun || (id < COLUMN_COUNT && columns[id].size))
			return false;
		if (id < COLUMN_COUNT)
			columns[id] = (struct packed_column){ frame, size };
	}
	return true;
}

static bool unpack(struct block *block, struct bytes payload)
{
	struct packed_column packed[COLUMN_COUNT] = { 0 };
	size_t total = 0;

	if (!find_columns(payload, packed))
		return false;
	for (int id = 0; id < COLUMN_COUNT; id++)
		total += packed[id].size;
	if (total > BLOCK_MAX_SIZE)
		return false;
	block->size = total;
	block->memory = g_malloc(total + 1);

	uint8_t *at = block->memory;

	for (int id = 0; id < COLUMN_COUNT; at += packed[id++].size) {
		const struct packed_column *column = &packed[id];

		if (column->size &&
		    ZSTD_decompressDCtx(own_unpacker(), at, column->size, column->frame.at,
		                        bytes_left(&column->frame)) != column->size)
			return false;
		block->columns[id] = bytes_of(at, column->size);
	}
	return true;
}

static const char *fill(struct block *block, int fd, uint64_t offset)
{
	const struct block_header *header = &block->header;

	if (!block_read_header(fd, offset, &block->header))
		return "can no longer be read";

	g_autofree uint8_t *payload = g_malloc(header->size + 1);

	if (pread(fd, payload, header->size, offset + sizeof(*header)) != header->size)
		return "cannot be read";
	if (XXH3_64bits(payload, header->size) != header->payload_checksum)
		return "has a wrong checksum";
	if (!unpack(block, bytes_of(payload, header->size)))
		return "cannot be unpacked";
	if (header->type != BLOCK_EVENTS)
		return NULL;
	if (bytes_left(&block->columns[COLUMN_OPS]) != header->events ||
	    bytes_left(&block->columns[COLUMN_DELTAS]) != header->events)
		return "has a wrong count of events";
	return convert_deltas(block) ? NULL : "has times that do not add up";
}

struct block *block_read(int fd, uint64_t offset)
{
	struct block *block = g_new0(struct block, 1);

	block->flaw = fill(block, fd, offset);
	if (block->flaw)
		memset(block->columns, 0, sizeof(block->columns));
	return block;
}

void block_free(struct block *block)
{
	g_clear_pointer(&block->long_steps, g_array_unref);
	g_free(block->steps);
	g_free(block->memory);
	g_free(block);
}

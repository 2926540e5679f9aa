#include "trace/writer.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>

#include "base/fd.h"
#include "base/io.h"
#include "base/lock.h"
#include "trace/history.h"

enum {
	RECORDS_PER_BLOCK = 1 << 20, /* bytes */
	END_ROOM = 256,              /* enough for the block that ends a trace */
	SPACE_CHECK_INTERVAL = 1 << 20,
};

struct trace_writer {
	GMutex lock;
	struct history *history; /* if set, it takes the place of the file */
	int fd;
	uint64_t max_size, next_space_check;
	GAsyncQueue *spare_packers;
	GByteArray *records;
	uint32_t record_blocks;
	uint64_t event_blocks;
	struct trace_totals totals;
};

/* A thread borrows one, to compress outside the lock. */
struct packer {
	ZSTD_CCtx *zstd;
	GByteArray *block;
};

static void packer_free(void *data)
{
	struct packer *packer = data;

	ZSTD_freeCCtx(packer->zstd);
	g_byte_array_unref(packer->block);
	g_free(packer);
}

static struct packer *borrow_packer(struct trace_writer *writer)
{
	struct packer *packer = g_async_queue_try_pop(writer->spare_packers);

	if (!packer) {
		packer = g_new(struct packer, 1);
		*packer = (struct packer){ ZSTD_createCCtx(), g_byte_array_new() };
		ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_compressionLevel, 1);
		/* Shorter matches are mostly chance, in columns of so few distinct bytes. */
		ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_minMatch, 7);
	}
	return packer;
}

static void pack_column(struct packer *packer, enum column_id id, const struct bytes *column)
{
	struct column_header header = { .id = id, .size = bytes_left(column) };
	size_t at = packer->block->len, room = ZSTD_compressBound(header.size);

	g_byte_array_set_size(packer->block, at + sizeof(header) + room);
	size_t stored = ZSTD_compress2(packer->zstd, packer->block->data + at + sizeof(header),
	                               room, column->at, header.size);
	if (ZSTD_isError(stored))
		g_error("zstd: %s", ZSTD_getErrorName(stored)); /* Only for lack of memory. */
	header.stored_size = stored;
	memcpy(packer->block->data + at, &header, sizeof(header));
	g_byte_array_set_size(packer->block, at + sizeof(header) + stored);
}

/* The block is in the packer that this borrows and returns. */
static struct packer *pack_block(struct trace_writer *writer, struct block_header header,
                                 const struct bytes columns[COLUMN_COUNT])
{
	struct packer *packer = borrow_packer(writer);
	size_t payload = sizeof(header);

	g_byte_array_set_size(packer->block, payload);
	for (int id = 0; id < COLUMN_COUNT; id++)
		if (bytes_left(&columns[id]))
			pack_column(packer, id, &columns[id]);
	header.magic = BLOCK_MAGIC;
	header.size = packer->block->len - payload;
	header.payload_checksum = XXH3_64bits(packer->block->data + payload, header.size);
	header.header_checksum =
		XXH3_64bits(&header, offsetof(struct block_header, header_checksum));
	memcpy(packer->block->data, &header, sizeof(header));
	return packer;
}

static bool write_all(struct trace_writer *writer, const uint8_t *data, size_t size)
{
	if (writer->totals.error)
		return false;
	if (write_fully(writer->fd, data, size)) {
		writer->totals.bytes += size;
		return true;
	}
	writer->totals.error = errno;
	writer->totals.stopped = END_DISK_FULL;
	return false;
}

/* The traced program may need the disk too, so the last 2% of it, up to 256 MB, are left free. */
static bool disk_has_room(struct trace_writer *writer, size_t size)
{
	struct stat file;
	struct statvfs disk;

	if (writer->totals.bytes + size < writer->next_space_check)
		return true;
	if (fstat(writer->fd, &file) || !S_ISREG(file.st_mode) || fstatvfs(writer->fd, &disk) ||
	    disk.f_blocks == 0) {
		writer->next_space_check = UINT64_MAX;
		return true;
	}
	uint64_t spare = MIN(disk.f_blocks / 50 * disk.f_frsize, 256 << 20);
	uint64_t available = disk.f_bavail * disk.f_frsize;

	if (available < spare + size)
		return false;
	writer->next_space_check =
		writer->totals.bytes + MIN(available - spare, SPACE_CHECK_INTERVAL);
	return true;
}

static bool write_within_limits(struct trace_writer *writer, const uint8_t *data, size_t size)
{
	if (writer->totals.stopped)
		return false;
	if (writer->totals.bytes + size + END_ROOM > writer->max_size)
		writer->totals.stopped = END_SIZE_LIMIT;
	else if (!disk_has_room(writer, size))
		writer->totals.stopped = END_DISK_FULL;
	return !writer->totals.stopped && write_all(writer, data, size);
}

static void flush_records(struct trace_writer *writer, bool is_end)
{
	if (writer->records->len == 0)
		return;

	struct block_header header = { .type = BLOCK_RECORDS, .sequence = writer->record_blocks };
	struct bytes columns[COLUMN_COUNT] = {
		[COLUMN_RECORDS] = bytes_of(writer->records->data, writer->records->len),
	};
	struct packer *packer = pack_block(writer, header, columns);
	writer->record_blocks += (is_end ? write_all : write_within_limits)(
		writer, packer->block->data, packer->block->len);
	g_async_queue_push_front(writer->spare_packers, packer);
	g_byte_array_set_size(writer->records, 0);
}

struct trace_writer *trace_writer_into(struct history *history)
{
	struct trace_writer *writer = g_new0(struct trace_writer, 1);

	g_mutex_init(&writer->lock);
	writer->history = history;
	writer->fd = -1;
	writer->spare_packers = g_async_queue_new_full(packer_free);
	writer->records = g_byte_array_new();
	return writer;
}

struct trace_writer *trace_writer_new(int fd, uint64_t max_size)
{
	struct trace_writer *writer = trace_writer_into(NULL);
	struct file_header header = { .version = TRACE_VERSION };

	writer->fd = fd;
	writer->max_size = max_size ? max_size : UINT64_MAX;
	memcpy(header.magic, TRACE_MAGIC, sizeof(header.magic));
	write_all(writer, (const uint8_t *)&header, sizeof(header));
	return writer;
}

void trace_writer_free(struct trace_writer *writer)
{
	fd_clear(&writer->fd);
	g_async_queue_unref(writer->spare_packers);
	g_byte_array_unref(writer->records);
	g_mutex_clear(&writer->lock);
	g_free(writer);
}

static void append_bytes(GByteArray *out, GBytes *bytes)
{
	append_sized(out, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static void append_strings(GByteArray *out, char **texts)
{
	append_varint(out, g_strv_length(texts));
	for (; *texts; texts++)
		append_string(out, *texts);
}

void append_record(GByteArray *out, enum record_type type, struct bytes body)
{
	append_varint(out, type);
	append_sized(out, body.at, bytes_left(&body));
}

void trace_write_body(struct trace_writer *writer, enum record_type type, struct bytes body)
{
	if (writer->history) {
		history_add_record(writer->history, type, body);
		return;
	}

	LOCKED(&writer->lock);
	append_record(writer->records, type, body);
	if (writer->records->len >= RECORDS_PER_BLOCK)
		flush_records(writer, false);
}

void trace_write_record(struct trace_writer *writer, enum record_type type, const char *fields, ...)
{
	g_autoptr(GByteArray) body = g_byte_array_new();
	va_list args;

	va_start(args, fields);
	for (; *fields; fields++) {
		if (*fields == 'u')
			append_varint(body, va_arg(args, uint64_t));
		else if (*fields == 's')
			append_string(body, va_arg(args, const char *));
		else if (*fields == 'b')
			append_bytes(body, va_arg(args, GBytes *));
		else
			append_strings(body, va_arg(args, char **));
	}
	va_end(args);
	trace_write_body(writer, type, bytes_of(body->data, body->len));
}

void trace_writer_retire(struct trace_writer *writer, enum record_type type, uint32_t id)
{
	if (writer->history)
		history_retire(writer->history, type, id);
}

static void count_block(struct trace_writer *writer, struct block_counts counts)
{
	writer->event_blocks++;
	writer->totals.calls += counts.calls;
	writer->totals.fired += counts.fired;
}

void trace_write_events(struct trace_writer *writer, struct block_header header,
                        const struct bytes columns[COLUMN_COUNT], struct block_counts counts)
{
	header.type = BLOCK_EVENTS;
	if (writer->history) {
		history_add_block(writer->history, header, columns, counts);

		LOCKED(&writer->lock);
		count_block(writer, counts);
		return;
	}

	struct packer *packer = pack_block(writer, header, columns);

	LOCKED(&writer->lock);
	flush_records(writer, false);
	if (write_within_limits(writer, packer->block->data, packer->block->len))
		count_block(writer, counts);
	g_async_queue_push_front(writer->spare_packers, packer);
}

char *trace_writer_path(const struct trace_writer *writer)
{
	g_autofree char *link = g_strdup_printf("/proc/%d/fd/%d", getpid(), writer->fd);

	return g_file_test(link, G_FILE_TEST_IS_REGULAR) ? g_file_read_link(link, NULL) : NULL;
}

void trace_writer_flush(struct trace_writer *writer)
{
	LOCKED(&writer->lock);

	flush_records(writer, false);
}

struct trace_totals trace_writer_totals(struct trace_writer *writer)
{
	LOCKED(&writer->lock);

	return writer->totals;
}

void trace_write_end(struct trace_writer *writer, enum end_reason reason, uint64_t end_ns,
                     uint64_t lost)
{
	LOCKED(&writer->lock);
	g_autoptr(GByteArray) body = g_byte_array_new();

	flush_records(writer, false);
	append_varint(body, writer->totals.stopped ? writer->totals.stopped : reason);
	append_varint(body, end_ns);
	append_varint(body, writer->totals.calls);
	append_varint(body, lost);
	append_varint(body, writer->event_blocks);
	append_record(writer->records, RECORD_END, bytes_of(body->data, body->len));
	flush_records(writer, true);
}

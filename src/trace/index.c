#include "trace/index.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/compare.h"
#include "base/error.h"
#include "base/units.h"
#include "trace/block.h"
#include "trace/records.h"

enum {
	MAX_RECORD_BYTES = 512 << 20, /* unpacked, in one trace */
	SEARCH_WINDOW = 16 << 10,
};

struct indexer {
	struct trace *trace;
	GArray *exits;
	uint32_t next_records; /* their sequence */
	uint64_t record_bytes, event_blocks;
};

/* The offset of the next sound header, or the size of the file. */
static uint64_t search_header(const struct trace *trace, uint64_t offset)
{
	const uint32_t magic = BLOCK_MAGIC;
	struct block_header header;
	uint8_t window[SEARCH_WINDOW];
	ssize_t size;

	while ((size = pread(trace->fd, window, sizeof(window), offset)) >=
	       (ssize_t)sizeof(header)) {
		const uint8_t *end = window + size - sizeof(header) + sizeof(magic);

		for (const uint8_t *at = window; (at = memmem(at, end - at, &magic, sizeof(magic)));
		     at++) {
			memcpy(&header, at, sizeof(header));
			if (block_header_is_sound(&header))
				return MIN(offset + (at - window), trace->size);
		}
		offset += size - sizeof(header) + 1;
	}
	return trace->size;
}

static const char *add_records(struct indexer *indexer, uint64_t offset)
{
	AUTO(block) block = block_read(indexer->trace->fd, offset);

	if (block->header.sequence < indexer->next_records)
		return "is out of order";
	if (block->header.sequence > indexer->next_records)
		trace_add_problem(indexer->trace, "records are missing before byte %" PRIu64,
		                  offset);
	indexer->next_records = block->header.sequence + 1;
	indexer->record_bytes += block->size;
	if (block->flaw)
		return block->flaw;
	if (!read_records(indexer->trace, block->columns[COLUMN_RECORDS], indexer->exits))
		return "has records that make no sense";
	return NULL;
}

static const char *add_events(struct trace *trace, uint64_t offset,
                              const struct block_header *header)
{
	if (header->thread >= trace->threads->len)
		return "belongs to an unknown thread";
	if (header->events > BLOCK_MAX_EVENTS || header->start_ns > header->end_ns ||
	    header->end_ns >= TRACE_MAX_NS || header->ticks >= TRACE_MAX_NS)
		return "has a header that makes no sense";

	struct trace_thread *thread = trace_thread(trace, header->thread);
	struct trace_process *process = trace_process(trace, thread->process);

	if (header->sequence < thread->next_sequence || header->sequence == UINT32_MAX ||
	    header->start_ns < thread->end_ns)
		return "is out of order";

	bool follows_loss = header->sequence > thread->next_sequence;
	struct block_place place = {
		.offset = offset,
		.start_ns =
			header->sequence == 0 || follows_loss ? header->start_ns : thread->end_ns,
		.thread = header->thread,
		.events = header->events,
		.checksum = header->header_checksum,
		.can_start = header->sequence == 0 || header->flags & BLOCK_HAS_STACK,
		.follows_loss = follows_loss,
	};

	if (follows_loss)
		trace_add_problem(trace, "events of thread %u are missing before byte %" PRIu64,
		                  thread->tid, offset);
	g_array_append_val(trace->blocks, place);
	process->start_ns = process->start_ns ?: header->start_ns;
	thread->next_sequence = header->sequence + 1;
	thread->end_ns = header->end_ns;
	trace->start_ns = MIN(trace->start_ns, header->start_ns);
	trace->end_ns = MAX(trace->end_ns, header->end_ns);
	return NULL;
}

/* Returns the offset of the next. */
static uint64_t index_block(struct indexer *indexer, uint64_t offset)
{
	struct trace *trace = indexer->trace;
	struct block_header header = { 0 };
	const char *flaw = NULL;

	if (trace->size - offset >= sizeof(header) &&
	    !block_read_header(trace->fd, offset, &header)) {
		uint64_t next = search_header(trace, offset + 1);

		trace_add_problem(trace, "bytes %" PRIu64 " to %" PRIu64 " are damaged", offset,
		                  next);
		return next;
	}
	if (trace->size - offset < sizeof(header) + header.size) {
		trace_add_problem(trace, "it is cut inside the block at byte %" PRIu64, offset);
		return trace->size;
	}
	if (header.type == BLOCK_RECORDS) {
		flaw = add_records(indexer, offset);
	} else if (header.type == BLOCK_EVENTS) {
		flaw = add_events(trace, offset, &header);
		indexer->event_blocks++;
	}
	if (flaw)
		trace_add_problem(trace, "the block at byte %" PRIu64 " %s", offset, flaw);
	return offset + sizeof(header) + header.size;
}

static const char *why_cut(const struct trace_end *end)
{
	static const char *const reasons[] = {
		[END_SIZE_LIMIT] = "it was cut when it reached its size limit",
		[END_DISK_FULL] = "it was cut when the disk was full or could not be written",
		[END_KILLED] = "it was cut when the recorder was told to end",
		[END_SCRIBBLED] = "it was cut when the program wrote over the recorder's memory",
	};

	if (!end->is_known)
		return "it has no end: the file was cut, or the recorder was killed or is still "
		       "running";
	if (end->reason >= G_N_ELEMENTS(reasons))
		return "it was cut, for a reason that this version does not know";
	return reasons[end->reason];
}

static void check_end(const struct indexer *indexer, uint64_t offset)
{
	struct trace *trace = indexer->trace;

	if (why_cut(&trace->end))
		trace_add_problem(trace, "%s", why_cut(&trace->end));
	if (offset < trace->size)
		trace_add_problem(trace, "its end is followed by %s",
		                  format_counted(trace->size - offset, "byte").text);
	if (trace->end.is_known && trace->end.blocks != indexer->event_blocks)
		trace_add_problem(trace, "it has %s of events, not %s",
		                  format_counted(indexer->event_blocks, "block").text,
		                  format_count(trace->end.blocks).text);
}

static void start_at_snapshot(struct trace *trace)
{
	if (trace->since_ns <= trace->start_ns) {
		trace->since_ns = 0;
		return;
	}
	trace->start_epoch_ns += trace->since_ns - trace->start_ns;
	trace->start_ns = trace->since_ns;
}

static int compare_starts(const void *left, const void *right)
{
	const struct block_place *a = left, *b = right;

	return COMPARE(a->start_ns, b->start_ns);
}

bool index_trace(struct trace *trace, GError **error)
{
	g_autoptr(GArray) exits = g_array_new(false, false, sizeof(struct process_exit));
	struct indexer indexer = { .trace = trace, .exits = exits };
	uint64_t offset = sizeof(struct file_header);

	while (offset < trace->size && !trace->end.is_known) {
		offset = index_block(&indexer, offset);
		if (indexer.record_bytes > MAX_RECORD_BYTES)
			return fail(error, ERROR_FAILED,
			            "%s has over %d MiB of names and other records, which is the "
			            "limit; record fewer functions",
			            trace->path, MAX_RECORD_BYTES >> 20);
	}
	check_end(&indexer, offset);
	assign_exits(trace, exits);
	trace->start_ns = trace->start_ns == TRACE_MAX_NS ? 0 : trace->start_ns;
	start_at_snapshot(trace);
	trace->end_ns = MAX(trace->start_ns, trace->end_ns);
	g_array_sort(trace->blocks, compare_starts); /* It is stable. */
	return true;
}

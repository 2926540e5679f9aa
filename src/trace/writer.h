/*
 * writer.h: appends blocks to a trace file. Any thread may call it at any time.
 *
 * Records wait in memory and go out ahead of the next block of events, so an id is always defined
 * before its use. After the first failure, or at a size limit, nothing more is written but the end.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/auto.h"
#include "base/varint.h"
#include "trace/format.h"

void append_record(GByteArray *out, enum record_type type, struct bytes body);

struct history;
struct trace_writer;

/* Takes `fd`. A `max_size` of 0 is no limit. */
struct trace_writer *trace_writer_new(int fd, uint64_t max_size);

/* One that hands everything to `history`, and has no file and no end. */
struct trace_writer *trace_writer_into(struct history *history);
void trace_writer_free(struct trace_writer *writer);
DEFINE_AUTO(trace_writer)

/* `fields` has a letter an argument: 'u' uint64_t, 's' string, 'b' GBytes, 'v' GStrv. */
void trace_write_record(struct trace_writer *writer, enum record_type type, const char *fields,
                        ...);
void trace_write_body(struct trace_writer *writer, enum record_type type, struct bytes body);

/*
 * Nothing further will name this thread or process. `type` is that of the record that defined it.
 */
void trace_writer_retire(struct trace_writer *writer, enum record_type type, uint32_t id);

struct block_counts {
	uint64_t calls, fired, lost;
};

/* Of `header`, the caller fills in flags, thread, sequence, events and the times. */
void trace_write_events(struct trace_writer *writer, struct block_header header,
                        const struct bytes columns[COLUMN_COUNT], struct block_counts counts);

/* NULL unless it writes to a regular file. */
char *trace_writer_path(const struct trace_writer *writer);

void trace_writer_flush(struct trace_writer *writer);

struct trace_totals {
	uint64_t bytes, calls, fired;
	enum end_reason stopped; /* END_FINISHED while it still writes */
	int error;               /* errno of a failed write */
};

struct trace_totals trace_writer_totals(struct trace_writer *writer);

/* `reason` counts unless the writer has stopped for one of its own. */
void trace_write_end(struct trace_writer *writer, enum end_reason reason, uint64_t end_ns,
                     uint64_t lost);

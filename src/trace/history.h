/*
 * history.h: the newest part of a trace, in memory and not yet compressed.
 * Any thread may call it at any time.
 *
 * Blocks of events are dropped oldest first, and a thread or process that has ended goes with its
 * last block. All other records are kept: they grow with the program's code, not with its age.
 */
#pragma once

#include "base/auto.h"
#include "trace/writer.h"

struct history;

struct history *history_new(void);
void history_free(struct history *history);
DEFINE_AUTO(history)

/* For a trace_writer. Each block must list the calls that are open at its start. */
void history_add_record(struct history *history, enum record_type type, struct bytes body);
void history_add_block(struct history *history, struct block_header header,
                       const struct bytes columns[COLUMN_COUNT], struct block_counts counts);
void history_retire(struct history *history, enum record_type type, uint32_t id);

/* Leaves `size` bytes. Up to `extra` more may stay, for blocks that end after `moment_ns`. */
void history_trim(struct history *history, uint64_t size, uint64_t moment_ns, uint64_t extra);

/*
 * These spare a thread's blocks from `since_ns` on, within half of that size, so that other threads
 * do not push them out. A watch lasts until the next, which may be for 0; a hold until the next
 * copy.
 */
void history_watch(struct history *history, uint32_t thread, uint64_t since_ns);
void history_hold(struct history *history, uint32_t id, uint64_t since_ns);

struct history_extent {
	uint64_t bytes;
	uint64_t since_ns; /* no event from then on was dropped; 0 if none ever was */
};

struct history_extent history_extent(struct history *history);

/* Shares the blocks that `history` has now, and all its records. Free it before that one. */
struct history *history_copy(struct history *history);

/* Before the `since_ns` of its extent, or 0: the threads that were held are whole after it. */
uint64_t history_start_ns(const struct history *copy);

/* Writes all but the end, and returns the number of events that were lost in it. For a copy. */
uint64_t history_write(struct history *copy, struct trace_writer *writer);

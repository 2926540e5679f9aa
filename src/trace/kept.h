/* kept.h: what a history holds. For the files history*.c. */
#pragma once

#include "base/compare.h"
#include "trace/history.h"

/* These three are counted boxes, and each holds a reference to the one before. Ids come first. */
struct kept_process {
	uint64_t id, pid, parent_pid;
	char *path;
	uint64_t wait_status, exit_ns, alive_ns;
	uint64_t exit_serial; /* 0 while it runs */
};

struct kept_thread {
	uint64_t id, tid;
	struct kept_process *process;
	char *name;
	uint64_t watched_ns, held_ns; /* its blocks are spared from then on; 0 for not */
	uint64_t since_ns;            /* none of its events from then on was dropped */
};

struct kept_block {
	struct kept_thread *thread;
	struct block_header header;
	struct block_counts counts;
	uint64_t serial;
	uint32_t sizes[COLUMN_COUNT];
	uint8_t data[];
};

struct history {
	/* Itself, unless it is a copy. Its lock and records serve the copies too. */
	struct history *origin;
	GMutex lock;
	GByteArray *records;

	GSequence *blocks; /* by their ends */
	GSequence *spared; /* the same: those whose turn to go has come */
	GPtrArray *held;   /* threads */
	uint64_t spared_bytes;
	uint64_t start_ns;               /* of a copy */
	GHashTable *threads, *processes; /* those that have not ended, by id */
	GHashTable *latest;              /* of those processes, by pid */
	uint64_t serials;                /* counts blocks and exits */
	uint64_t copied_serials;         /* in a copy: a later exit is none of its business */
	struct history_extent extent;
};

enum {
	BLOCK_UPKEEP = 256 /* bytes: its place in the sequence, and perhaps a thread of its own */
};

static inline uint64_t kept_block_cost(struct kept_block *block)
{
	return g_atomic_rc_box_get_size(block) + BLOCK_UPKEEP;
}

static inline int kept_block_order(const void *left, const void *right, G_GNUC_UNUSED void *unused)
{
	const struct kept_block *a = left, *b = right;

	return COMPARE(a->header.end_ns, b->header.end_ns) ?: COMPARE(a->serial, b->serial);
}

/* With the lock held. Returns history_start_ns() for a copy that is made now. */
uint64_t history_end_holds(struct history *history);

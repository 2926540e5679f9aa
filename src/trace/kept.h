/* kept.h: what a history holds. For history.c and history_write.c. */
#pragma once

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

	GSequence *blocks;               /* by their ends */
	GHashTable *threads, *processes; /* those that have not ended, by id */
	GHashTable *latest;              /* of those processes, by pid */
	uint64_t serials;                /* counts blocks and exits */
	uint64_t copied_serials;         /* in a copy: a later exit is none of its business */
	struct history_extent extent;
};

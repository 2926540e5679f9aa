/*
 * lane.h: feeds one thread's blocks to its track, and picks up again after damage.
 * Private to the cursor.
 */
#pragma once

#include "trace/track.h"

struct lane {
	struct track track;
	const struct block_place *place; /* of the block in hand; NULL between blocks */
	bool is_in_step;                 /* its open calls are known */

	/* While the block is out of memory: how much of each column was still to be read. */
	size_t unread[COLUMN_COUNT];
	unsigned times_shelved;
};

struct lane *lane_new(struct walk *walk, const struct trace_thread *thread);
void lane_free(struct lane *lane, struct walk *walk);

/* Takes `block`. If that is of no use, the lane stays between blocks. */
void lane_begin_block(struct lane *lane, struct walk *walk, const struct block_place *place,
                      struct block *block);

/* `flaw` is NULL, or how the block is damaged. */
void lane_end_block(struct lane *lane, struct walk *walk, const char *flaw);

/* Frees the block's memory while the thread has nothing to say, a few times a block at most. */
void lane_shelve(struct lane *lane, struct walk *walk);

/* Undoes any shelving. If the file has changed meanwhile, the block is ended. */
void lane_wake(struct lane *lane, struct walk *walk);

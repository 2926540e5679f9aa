#include "trace/lane.h"

#include <inttypes.h>

enum {
	MAX_SHELVINGS = 8
};

struct lane *lane_new(struct walk *walk, const struct trace_thread *thread)
{
	struct lane *lane = g_new0(struct lane, 1);

	track_init(&lane->track, walk, thread);
	return lane;
}

static void hold_block(struct lane *lane, struct walk *walk, struct block *block)
{
	lane->track.block = block;
	walk->block_bytes += block->size;
}

static void drop_block(struct lane *lane, struct walk *walk)
{
	if (lane->track.block)
		walk->block_bytes -= lane->track.block->size;
	g_clear_pointer(&lane->track.block, block_free);
}

void lane_free(struct lane *lane, struct walk *walk)
{
	drop_block(lane, walk);
	track_clear(&lane->track, walk);
	g_free(lane);
}

static void fall_out_of_step(struct lane *lane, struct walk *walk)
{
	track_cut(&lane->track, walk, 0);
	lane->is_in_step = false;
}

void lane_end_block(struct lane *lane, struct walk *walk, const char *flaw)
{
	if (flaw) {
		trace_add_problem(walk->trace, "the block at byte %" PRIu64 " %s",
		                  lane->place->offset, flaw);
		fall_out_of_step(lane, walk);
	}
	drop_block(lane, walk);
	lane->place = NULL;
}

/* The file may have been rewritten since it was indexed. */
static const char *flaw_of(const struct block *block, const struct block_place *place)
{
	if (block->flaw)
		return block->flaw;
	return (uint32_t)block->header.header_checksum == place->checksum
	               ? NULL
	               : "changed as it was read";
}

void lane_begin_block(struct lane *lane, struct walk *walk, const struct block_place *place,
                      struct block *block)
{
	const char *flaw = flaw_of(block, place);

	lane->place = place;
	lane->times_shelved = 0;
	track_wake(&lane->track, walk);
	hold_block(lane, walk, block);
	if (place->follows_loss)
		fall_out_of_step(lane, walk);
	if (!flaw && (lane->is_in_step || place->can_start)) {
		flaw = track_begin_block(&lane->track, walk, place->start_ns, !lane->is_in_step);
		lane->is_in_step = true;
	}
	if (flaw || !lane->is_in_step)
		lane_end_block(lane, walk, flaw);
}

void lane_shelve(struct lane *lane, struct walk *walk)
{
	if (lane->times_shelved == MAX_SHELVINGS)
		return;
	lane->times_shelved++;
	for (int id = 0; id < COLUMN_COUNT; id++)
		lane->unread[id] = bytes_left(&lane->track.block->columns[id]);
	drop_block(lane, walk);
}

void lane_wake(struct lane *lane, struct walk *walk)
{
	if (lane->track.block)
		return;

	struct block *block = block_read(walk->trace->fd, lane->place->offset);
	const char *flaw = flaw_of(block, lane->place);

	hold_block(lane, walk, block);
	if (flaw) {
		lane_end_block(lane, walk, flaw);
		return;
	}
	for (int id = 0; id < COLUMN_COUNT; id++)
		take_bytes(&block->columns[id], bytes_left(&block->columns[id]) - lane->unread[id]);
}

/* pool.h: takes lanes and chunks from the shared pools. Call with signals blocked. */
#pragma once

#include "runtime/process.h"

enum pool_result {
	POOL_OK,
	POOL_EMPTY,  /* until the recorder frees some */
	POOL_BROKEN, /* waiting would not help */
};

/* An empty chunk below `limit`. The second is for events, and has all its pages in place. */
enum pool_result pool_take_cold_chunk(uint32_t limit, uint32_t *index, struct chunk **chunk);
enum pool_result pool_take_chunk(uint32_t limit, uint32_t *index, struct chunk **chunk);
void pool_return_chunk(uint32_t index);

/* Gives `writer`, whose thread and image are set, a lane and its first chunk. */
enum pool_result pool_open_lane(struct writer *writer);

/* Names the executable in this lane and in all that are opened from now on. */
void pool_set_program(struct lane *lane, uint32_t module);

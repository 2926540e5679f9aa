/* memory.h: the recorder's side of the memory that it shares with traced processes. */
#pragma once

#include <glib.h>

#include "common/window.h"
#include "protocol/shared.h"

#define MEMORY_NAME "probewire"

struct memory {
	struct shared *shared;
	struct bulletin *bulletin;
	int files[2];    /* of those two, in that order */
	uint32_t budget; /* chunks, beyond the one that each thread has */
	/* 1 + the lane whose request is being answered. It must not change hands meanwhile. */
	_Atomic uint32_t lane_in_request;
	_Atomic uint32_t chunks_freed; /* since writers were last woken */

	struct window chunks, posts;
	uint64_t posts_used, posts_size;
};

/* Traced processes take the recorder for dead when the calling thread ends. */
bool memory_open(struct memory *memory, uint64_t buffer_size, enum clock_source clock,
                 GError **error);
void memory_close(struct memory *memory);

/* Any thread may call these. NULL for an index that no chunk has. */
struct chunk *memory_chunk(struct memory *memory, uint32_t index);
void memory_free_chunk(struct memory *memory, uint32_t index);

/* Lets threads go on that wait for what has been freed so far. */
void memory_wake_writers(struct memory *memory);

void memory_wake_control_threads(struct memory *memory);

/* For one thread: room in the bulletin, as an offset. 0 when it is full. */
uint64_t memory_reserve_post(struct memory *memory, uint64_t size);
void *memory_post(struct memory *memory, uint64_t offset);

/* Sleeps while `*bell` is `seen`, for at most `timeout_ns` if that is not 0. */
void bell_wait(_Atomic uint32_t *bell, uint32_t seen, uint64_t timeout_ns);

/* Returns how many sleepers it woke. */
int bell_ring(_Atomic uint32_t *bell, int sleepers);

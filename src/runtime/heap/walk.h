/*
 * walk.h: unwinds the calling thread's stack by its frame tables, and never faults.
 * It passes over the runtime's own frames and thunks. It may run in a signal handler.
 */
#pragma once

#include "runtime/hot.h"

/* A word of the stack that steered a walk. */
struct check {
	const uintptr_t *address;
	uintptr_t value;
};

enum {
	WALK_MAX_CHECKS = 2048,
	KNOWN_PAGES = 128,
};

/* Set the first three fields, and zero the rest. */
struct walk {
	struct frame_state frame;
	/* Both may be NULL. Another walk from the same frame is the same while all checks hold. */
	struct check *checks;
	uintptr_t *known_pages; /* that were readable */

	unsigned check_count;
	bool used_first_fp;

	bool is_over, has_first_fp_gone;
	uintptr_t fp_address; /* if not 0, frame.fp is still to be read from there */
	uintptr_t page;
};

/* Changes whenever an address may have come to mean other code. */
extern _Atomic uint32_t walk_epoch;

/* Stores the locations of the next frames, and returns how many: fewer than `room` at the end. */
unsigned walk_frames(struct walk *walk, uint64_t *locations, unsigned room);

/*
 * places.h: gives the stacks of heap events, and the places in them, their ids in the trace.
 * A stack is a place and the stack that called it, so stacks share their outer frames.
 */
#pragma once

#include "protocol/heap.h"
#include "record/recording.h"

struct places;

struct places *places_new(struct recording *recording);
void places_free(struct places *places);

/* The location of a place in code that the planner does not know. `function` must last. */
uint64_t places_add(struct places *places, const struct function *function, uint64_t offset);

/* One thread's last stack, outermost first: the next one mostly differs only near its end. */
struct stack_trail {
	uint64_t locations[MAX_STACK_FRAMES];
	uint32_t stacks[MAX_STACK_FRAMES];
	unsigned count;
};

/* From any thread. `locations` are innermost first. Returns 1 + the id, or 0 for no stack. */
uint32_t places_intern(struct places *places, struct stack_trail *trail, const uint64_t *locations,
                       unsigned count);

/* Writes the lines and inlined calls of each new place. Slow; for the planning thread. */
void places_write_lines(struct places *places);

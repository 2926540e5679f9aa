/* tables.h: the stacks and pools that a trace's heap events name. Every id has been checked. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* One function in a place: the one whose code it is, or one that was inlined there. */
struct trace_frame {
	const char *symbol;
	const char *name; /* NULL until stack_frames_next() comes to it */
	const char *file; /* NULL without debug information */
	uint32_t line;
	uint32_t function; /* whose code it is, or NO_FUNCTION */
	bool is_inlined;
};

/* A return address. Its frames run from the innermost outwards. */
struct trace_place {
	uint64_t offset; /* in its function */
	uint32_t first_frame, frame_count;
	bool has_lines;
};

struct trace_stack {
	uint32_t caller; /* 1 + the id of the stack around it, or 0 */
	uint32_t place, depth;
};

struct trace_heap {
	bool is_traced, has_kernel;
	GArray *frames, *places, *stacks;
	GPtrArray *pools, *caches, *gfps; /* their names */
	uint16_t *nodes; /* the NUMA node of each of HEAP_CPUS; NULL if there is but one */
};

struct trace_heap trace_heap_new(void);
void trace_heap_clear(struct trace_heap *heap);

struct trace;

/* Goes through a stack's frames, innermost first, from the first outside new and delete. */
struct stack_frames {
	struct trace *trace;
	uint32_t stack, index;
	bool has_begun;
};

/* `stack` is as in a heap event: 1 + an id, or 0 for none. */
static inline struct stack_frames stack_frames(struct trace *trace, uint32_t stack)
{
	return (struct stack_frames){ .trace = trace, .stack = stack };
}

/* The same, with no frame left out. */
static inline struct stack_frames whole_stack_frames(struct trace *trace, uint32_t stack)
{
	return (struct stack_frames){ .trace = trace, .stack = stack, .has_begun = true };
}

/* NULL at the end. The frame has its name, and lasts as long as the trace. */
const struct trace_frame *stack_frames_next(struct stack_frames *frames);

/* "" if it is unknown. */
const char *trace_frame_module(const struct trace *trace, const struct trace_frame *frame);

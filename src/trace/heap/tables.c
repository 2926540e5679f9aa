#include <string.h>

#include "trace/trace.h"

struct trace_heap trace_heap_new(void)
{
	return (struct trace_heap){
		.frames = g_array_new(false, false, sizeof(struct trace_frame)),
		.places = g_array_new(false, false, sizeof(struct trace_place)),
		.stacks = g_array_new(false, false, sizeof(struct trace_stack)),
		.pools = g_ptr_array_new(),
		.caches = g_ptr_array_new(),
		.gfps = g_ptr_array_new(),
	};
}

void trace_heap_clear(struct trace_heap *heap)
{
	g_array_unref(heap->frames);
	g_array_unref(heap->places);
	g_array_unref(heap->stacks);
	g_ptr_array_unref(heap->pools);
	g_ptr_array_unref(heap->caches);
	g_ptr_array_unref(heap->gfps);
	g_free(heap->nodes);
}

static const struct trace_frame *named_frame(struct trace *trace, uint32_t id)
{
	struct trace_frame *frame = &g_array_index(trace->heap.frames, struct trace_frame, id);

	if (frame->name)
		return frame;
	if (frame->is_inlined || frame->function == NO_FUNCTION) {
		g_autofree char *name = demangle(frame->symbol, trace->name_style);

		frame->name = g_string_chunk_insert_const(trace->strings, name);
	} else {
		frame->name = trace_function_name(trace, frame->function);
	}
	return frame;
}

/* The last is the library's, between a pool and the runtime. */
static bool is_part_of_the_call(const char *name)
{
	return strstr(name, "operator new") || strstr(name, "operator delete") ||
	       g_str_has_prefix(name, "pwire_fire_");
}

const struct trace_frame *stack_frames_next(struct stack_frames *frames)
{
	const struct trace_heap *heap = &frames->trace->heap;

	while (frames->stack) {
		const struct trace_stack *stack =
			&g_array_index(heap->stacks, struct trace_stack, frames->stack - 1);
		const struct trace_place *place =
			&g_array_index(heap->places, struct trace_place, stack->place);
		const struct trace_frame *frame =
			named_frame(frames->trace, place->first_frame + frames->index);

		if (++frames->index == place->frame_count) {
			frames->stack = stack->caller;
			frames->index = 0;
		}
		frames->has_begun = frames->has_begun || !is_part_of_the_call(frame->name);
		if (frames->has_begun)
			return frame;
	}
	return NULL;
}

const char *trace_frame_module(const struct trace *trace, const struct trace_frame *frame)
{
	return frame->function == NO_FUNCTION ? "" : trace_module_name(trace, frame->function);
}

#include "trace/heap/records.h"

#include "protocol/heap.h"

enum {
	MAX_FRAMES_IN_PLACE = 1024
};

void read_heap(struct record *record, struct trace *trace)
{
	trace->heap.is_traced = true;
	trace->heap.has_kernel = take_number(record);
}

void read_place(struct record *record, struct trace *trace)
{
	struct trace_place place = { .first_frame = trace->heap.frames->len, .frame_count = 1 };
	struct trace_frame frame = { 0 };

	take_new_id(record, trace->heap.places, TRACE_MAX_STACKS);
	frame.function = take_below(record, trace->functions->len + 1) - 1;
	place.offset = take_number(record);
	if (frame.function != NO_FUNCTION)
		frame.symbol = trace_function(trace, frame.function)->symbol;
	else
		frame.symbol =
			place.offset == PLACE_TOO_DEEP ? "(further frames)" : "(unknown code)";
	define(record, trace->heap.frames, &frame);
	define(record, trace->heap.places, &place);
}

void read_stack(struct record *record, struct trace *trace)
{
	GArray *stacks = trace->heap.stacks;
	struct trace_stack stack = { .depth = 1 };

	take_new_id(record, stacks, TRACE_MAX_STACKS);

	uint64_t back = take_below(record, stacks->len + 1);

	stack.place = take_below(record, trace->heap.places->len);
	if (back) {
		stack.caller = stacks->len + 1 - back;
		stack.depth += g_array_index(stacks, struct trace_stack, stack.caller - 1).depth;
	}
	record->is_flawed |= stack.depth > MAX_STACK_FRAMES;
	define(record, stacks, &stack);
}

void read_line(struct record *record, struct trace *trace)
{
	GArray *frames = trace->heap.frames;
	uint32_t id = take_below(record, trace->heap.places->len);
	const char *symbol = take_shared_string(record), *file = take_shared_string(record);
	uint32_t line = take_below(record, UINT32_MAX);

	if (record->is_flawed)
		return;

	struct trace_place *place = &g_array_index(trace->heap.places, struct trace_place, id);
	struct trace_frame frame = g_array_index(frames, struct trace_frame, place->first_frame);

	record->is_flawed =
		frame.function == NO_FUNCTION ||
		(place->has_lines && (place->first_frame + place->frame_count != frames->len ||
	                              place->frame_count == MAX_FRAMES_IN_PLACE));
	if (record->is_flawed)
		return;
	if (!place->has_lines)
		*place = (struct trace_place){ place->offset, frames->len, 0, true };
	frame.is_inlined = *symbol;
	frame.symbol = *symbol ? symbol : trace_function(trace, frame.function)->symbol;
	frame.file = *file ? file : NULL;
	frame.line = line;
	g_array_append_val(frames, frame);
	place->frame_count++;
}

static void read_name(struct record *record, GPtrArray *names)
{
	uint64_t id = take_below(record, TRACE_MAX_POOLS);
	const char *name = take_shared_string(record);

	record->is_flawed |= id != names->len;
	if (!record->is_flawed)
		g_ptr_array_add(names, (char *)name);
}

void read_pool(struct record *record, struct trace *trace)
{
	read_name(record, trace->heap.pools);
}

void read_cache(struct record *record, struct trace *trace)
{
	read_name(record, trace->heap.caches);
}

void read_gfp(struct record *record, struct trace *trace)
{
	read_name(record, trace->heap.gfps);
}

void read_numa_node(struct record *record, struct trace *trace)
{
	uint32_t cpu = take_below(record, HEAP_CPUS), node = take_below(record, UINT16_MAX);

	if (record->is_flawed)
		return;
	if (!trace->heap.nodes)
		trace->heap.nodes = g_new0(uint16_t, HEAP_CPUS);
	trace->heap.nodes[cpu] = node;
}

#include "present/heap/frames.h"

#include <inttypes.h>

#include "analysis/heap/sites.h"
#include "base/escape.h"

void append_frame_place(GString *out, const struct trace *trace, const struct trace_frame *frame)
{
	if (frame->file)
		g_string_append_printf(out, "%s:%u", frame->file, frame->line);
	else
		g_string_append(out, trace_frame_module(trace, frame));
}

void print_frames(struct output *out, struct trace *trace, uint32_t stack)
{
	struct stack_frames frames = stack_frames(trace, stack);
	g_autoptr(GString) place = g_string_new(NULL);

	for (const struct trace_frame *frame; (frame = stack_frames_next(&frames));) {
		append_frame_place(g_string_truncate(place, 0), trace, frame);
		output_spaces(out, 4);
		append_printable(out->text, frame->name);
		output_style(out, STYLE_FAINT);
		output_text(out, frame->is_inlined ? " (inlined)  " : place->len ? "  " : "");
		append_printable(out->text, place->str);
		output_style(out, STYLE_PLAIN);
		output_end_line(out);
	}
}

struct cell frames_cell(GString *out, struct trace *trace, uint32_t stack, bool places)
{
	struct stack_frames frames = stack_frames(trace, stack);
	g_autoptr(GString) place = g_string_new(NULL);

	g_string_assign(out, "[");
	for (const struct trace_frame *frame; (frame = stack_frames_next(&frames));) {
		if (out->len > 1)
			g_string_append(out, ", ");
		if (places)
			append_frame_place(g_string_truncate(place, 0), trace, frame);
		append_json_string(out, places ? place->str : frame->name);
	}
	return JSON_CELL(g_string_append_c(out, ']')->str);
}

bool heap_event_is_shown(const struct heap_event *event)
{
	return event->op <= HEAP_UNCHANGED && event->family != FAMILY_BACKING &&
	       event->family != FAMILY_UNCHECKED;
}

static const char *pool_of(const struct trace *trace, const struct heap_event *event)
{
	if (event->family == FAMILY_CACHE)
		return trace->heap.caches->pdata[event->pool];
	return event->family == FAMILY_POOL ? trace->heap.pools->pdata[event->pool] : NULL;
}

const char *heap_event_gfp(const struct trace *trace, const struct heap_event *event)
{
	bool has_flags = heap_family_is_kernel(event->family) && event->op == HEAP_ALLOCATE;

	return has_flags ? trace->heap.gfps->pdata[event->gfp] : NULL;
}

static void append_request(GString *out, const struct trace *trace, const struct heap_event *event)
{
	g_string_append_printf(out, "%s%" PRIu64, event->op == HEAP_RESIZED ? "..., " : "",
	                       event->block.requested);
	if (heap_event_gfp(trace, event))
		append_printable(g_string_append(out, ", "), heap_event_gfp(trace, event));
	if (event->node)
		g_string_append_printf(out, ", node %u", event->node - 1);
	g_string_append_printf(out, ") = 0x%" PRIx64, event->block.address);
}

void append_heap_event(GString *out, struct trace *trace, const struct heap_event *event)
{
	const struct heap_block *block = &event->block;

	g_string_append_printf(out, "%s(", heap_call_name(event));
	if (pool_of(trace, event)) {
		append_printable(out, pool_of(trace, event));
		g_string_append(out, ", ");
	}
	if (event->op == HEAP_RESIZE)
		g_string_append_printf(out, "0x%" PRIx64 ", ...)", block->address);
	else if (event->op == HEAP_FREE)
		g_string_append_printf(out, "0x%" PRIx64 ")", block->address);
	else if (event->op == HEAP_UNCHANGED)
		g_string_append(out, "...) failed");
	else
		append_request(out, trace, event);
	g_string_append(out, " in ");
	append_printable(out, heap_site_of(trace, event->stack).owner->name);
}

void set_heap_fields(GString *out, struct trace *trace, const struct heap_event *event)
{
	static const char *const actions[] = { "allocate", "free", "resize", "resized", "failed" };
	const struct heap_block *block = &event->block;
	g_autoptr(GString) frames = g_string_new(NULL);

	g_string_printf(out, "{\"action\": \"%s\", \"address\": %" PRIu64, actions[event->op],
	                block->address);
	if (!heap_op_frees(event->op))
		g_string_append_printf(out,
		                       ", \"requested_bytes\": %" PRIu64
		                       ", \"allocated_bytes\": %" PRIu64
		                       ", \"alignment\": %" PRIu64,
		                       block->requested, block->allocated, block->alignment);
	else if (block->requested)
		g_string_append_printf(out, ", \"bytes\": %" PRIu64, block->requested);
	if (pool_of(trace, event))
		append_json_string(g_string_append(out, event->family == FAMILY_POOL
		                                                ? ", \"pool\": "
		                                                : ", \"cache\": "),
		                   pool_of(trace, event));
	if (heap_event_gfp(trace, event))
		append_json_string(g_string_append(out, ", \"gfp_flags\": "),
		                   heap_event_gfp(trace, event));
	if (heap_event_gfp(trace, event) && event->node)
		g_string_append_printf(out, ", \"requested_node\": %u", event->node - 1);
	g_string_append_printf(out, ", \"node\": %u",
	                       trace->heap.nodes ? trace->heap.nodes[event->cpu] : 0);
	g_string_append_printf(out, ", \"cpu\": %u, \"frames\": %s}", event->cpu,
	                       frames_cell(frames, trace, event->stack, false).text);
}

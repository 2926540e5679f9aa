#include "export/stacks.h"

#include "base/error.h"
#include "base/message.h"
#include "base/units.h"
#include "export/heap.h"
#include "export/recorded_stacks.h"

enum {
	MAX_SPELLED_FRAMES = 250000000
};

struct stacks *stacks_new(enum weight first, enum weight end)
{
	struct stacks *stacks = g_new(struct stacks, 1);

	*stacks = (struct stacks){
		.frames = g_array_new(false, false, sizeof(struct stack_frame)),
		.nodes = g_array_set_size(g_array_new(false, true, sizeof(struct stack_node)), 1),
		.first = first,
		.end = end,
	};
	return stacks;
}

void stacks_free(struct stacks *stacks)
{
	g_array_unref(stacks->frames);
	g_array_unref(stacks->nodes);
	g_free(stacks);
}

struct stack_frame function_frame(struct trace *trace, uint32_t id)
{
	const struct trace_function *function = trace_function(trace, id);

	return (struct stack_frame){ trace_function_name(trace, id), function->symbol,
		                     function->file, function->line, function->module };
}

static uint32_t add_function(struct stacks *stacks, struct trace *trace, uint32_t id)
{
	struct stack_frame frame = function_frame(trace, id);

	return g_array_append_val(stacks->frames, frame)->len - 1;
}

struct stacks *stacks_of_tree(const struct export *job, const struct call_tree *tree, uint32_t top)
{
	struct stacks *stacks = stacks_new(WEIGHT_TIME, WEIGHT_ALLOCATIONS);
	g_autofree uint32_t *places = g_new0(uint32_t, tree->nodes->len);
	g_autofree uint64_t *below_ns = g_new0(uint64_t, tree->nodes->len);
	g_autofree uint32_t *frames = g_new0(uint32_t, job->trace->functions->len); /* plus one */
	bool hides_calls = job->selection.roles || tree->is_thinned;

	stacks->is_thinned = tree->is_thinned;
	for (uint32_t id = top + 1; id < tree->nodes->len; id++)
		below_ns[call_tree_node(tree, id)->parent] += call_tree_node(tree, id)->total_ns;
	for (uint32_t id = MAX(top, 1); id < tree->nodes->len; id++) {
		const struct tree_node *from = call_tree_node(tree, id);
		uint64_t rest_ns = from->total_ns - MIN(from->total_ns, below_ns[id]);

		if (from->function == NO_FUNCTION ||
		    (id != top && from->parent != top && !places[from->parent]))
			continue;
		if (!frames[from->function])
			frames[from->function] =
				1 + add_function(stacks, job->trace, from->function);

		struct stack_node node = { places[from->parent],
			                   frames[from->function] - 1,
			                   { 0 } };

		node.weights[WEIGHT_TIME] = MAX(from->self_ns, hides_calls ? rest_ns : 0);
		node.weights[WEIGHT_CALLS] = from->calls;
		places[id] = g_array_append_val(stacks->nodes, node)->len - 1;
	}
	return stacks;
}

static struct stacks *collect_allocations(struct export *job, bool has_lines, GError **error)
{
	AUTO(heap_summary) summary = export_heap_summary(job, NULL, NULL, error);

	return summary ? stacks_of_heap(job, summary, has_lines) : NULL;
}

struct stacks *stacks_collect(struct export *job, bool has_lines, GError **error)
{
	if (job->measure == WEIGHT_STACKS)
		return collect_recorded_stacks(job, has_lines, error);
	if (job->measure >= WEIGHT_ALLOCATIONS)
		return collect_allocations(job, has_lines, error);

	AUTO(cursor) cursor = cursor_new(job->trace, &job->selection);
	AUTO(call_tree) tree = call_tree_new(cursor, error);

	job->lost_events = cursor_lost_events(cursor);
	if (tree && tree->nodes->len == 1)
		say("no calls to show");
	return tree ? stacks_of_tree(job, tree, 0) : NULL;
}

bool stacks_check_size(const struct stacks *stacks, GError **error)
{
	g_autofree uint32_t *depths = g_new0(uint32_t, stacks->nodes->len);
	uint64_t frames = 0;

	for (uint32_t id = 1; id < stacks->nodes->len; id++)
		frames += depths[id] = depths[stacks_node(stacks, id)->parent] + 1;
	return frames <= MAX_SPELLED_FRAMES ||
	       fail(error, ERROR_FAILED,
	            "the stacks have %s frames in all, and the limit is %s; shorten them with "
	            "--depth",
	            format_count(frames).text, format_count(MAX_SPELLED_FRAMES).text);
}

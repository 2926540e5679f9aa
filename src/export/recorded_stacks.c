#include "export/recorded_stacks.h"

#include "base/error.h"
#include "export/stack_tree.h"

static void count_stack(struct stack_tree *tree, uint32_t stack, struct stack_frame leaf)
{
	uint32_t node = stack_tree_leaf(tree, stack, leaf);

	stacks_node(tree->stacks, node)->weights[0]++;
}

static void count_call(void *view, G_GNUC_UNUSED const struct trace_thread *thread,
                       struct call *call, G_GNUC_UNUSED uint64_t time_ns)
{
	struct stack_tree *tree = view;

	if (call->values && call->values->stack && call->origin == CALL_ENTERED)
		count_stack(tree, call->values->stack, function_frame(tree->trace, call->function));
}

static void count_firing(void *tree, G_GNUC_UNUSED const struct trace_thread *thread,
                         G_GNUC_UNUSED struct call *top, const struct firing *firing)
{
	const char *name = firing->type->name;

	if (firing->stack)
		count_stack(tree, firing->stack,
		            (struct stack_frame){ name, name, .module = NO_MODULE });
}

struct stacks *collect_recorded_stacks(struct export *job, bool has_lines, GError **error)
{
	static const struct visitor visitor = { .enter = count_call, .fire = count_firing };
	static const struct cursor_options all_frames;

	if (!job->trace->heap.stacks->len) {
		fail(error, ERROR_FAILED, "%s has no stacks: record with --stack",
		     job->trace->path);
		return NULL;
	}

	AUTO(stack_tree)
	tree = stack_tree_new(job->trace, &all_frames, stacks_new(WEIGHT_STACKS, WEIGHT_KINDS),
	                      has_lines);
	AUTO(cursor) cursor = cursor_new(job->trace, &job->selection);

	if (!cursor_walk(cursor, &visitor, tree, error))
		return NULL;
	job->lost_events = cursor_lost_events(cursor);
	return g_steal_pointer(&tree->stacks);
}

#include "present/deaths.h"

#include "base/compare.h"
#include "base/escape.h"
#include "base/units.h"

enum {
	KEPT_CALLS = 32
};

struct last_stack {
	const struct trace_thread *thread;
	uint64_t active_ns;
	size_t depth;
	uint32_t functions[KEPT_CALLS]; /* innermost first */
};

struct last_stacks {
	struct trace *trace;
	GPtrArray *all;
	struct last_stack **by_thread;
};

char *describe_exit(const struct trace_process *process)
{
	int signal = WTERMSIG(process->wait_status);

	if (!process->has_exited)
		return NULL;
	if (!was_killed(process))
		return g_strdup_printf("exited with status %d", WEXITSTATUS(process->wait_status));
	if (!sigabbrev_np(signal))
		return g_strdup_printf("was killed by signal %d", signal);
	return g_strdup_printf("was killed by SIG%s (%s)", sigabbrev_np(signal),
	                       sigdescr_np(signal));
}

char *describe_death(const struct trace_process *process)
{
	g_autofree char *how = was_killed(process) ? describe_exit(process) : NULL;

	return how ? g_strdup_printf("process %u (%s) %s", process->pid, process->path, how) : NULL;
}

struct last_stacks *last_stacks_new(struct trace *trace)
{
	struct last_stacks *stacks = g_new(struct last_stacks, 1);

	*stacks = (struct last_stacks){ trace, g_ptr_array_new_with_free_func(g_free),
		                        g_new0(struct last_stack *, trace->threads->len) };
	return stacks;
}

void last_stacks_free(struct last_stacks *stacks)
{
	g_ptr_array_unref(stacks->all);
	g_free(stacks->by_thread);
	g_free(stacks);
}

bool last_stacks_keep(struct last_stacks *stacks, const struct trace_thread *thread,
                      const struct call *call, struct call_end end, uint64_t active_ns)
{
	struct last_stack **stack = &stacks->by_thread[thread->id];

	if (end.fate != FATE_LEFT_OPEN ||
	    !was_killed(trace_process(stacks->trace, thread->process)))
		return false;
	if (!*stack) {
		*stack = g_new0(struct last_stack, 1);
		(*stack)->thread = thread;
		(*stack)->active_ns = active_ns;
		g_ptr_array_add(stacks->all, *stack);
	}
	if ((*stack)->depth < KEPT_CALLS)
		(*stack)->functions[(*stack)->depth] = call->function;
	(*stack)->depth++;
	return true;
}

static int compare_stacks(const void *left, const void *right)
{
	const struct last_stack *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(a->thread->process, b->thread->process)
	               ?: COMPARE(a->active_ns, b->active_ns);
}

static void print_stack(struct trace *trace, const struct last_stack *stack, struct output *out)
{
	g_string_append_printf(out->text, "thread %u (", stack->thread->tid);
	append_printable(out->text, stack->thread->name);
	output_text(out, ") was in:");
	output_end_line(out);
	for (size_t i = 0; i < MIN(stack->depth, KEPT_CALLS); i++) {
		g_string_append_printf(out->text, "  #%-2zu ", i);
		append_printable(out->text, trace_function_name(trace, stack->functions[i]));
		output_end_line(out);
	}
	if (stack->depth > KEPT_CALLS) {
		g_string_append_printf(out->text, "  and %s more",
		                       format_count(stack->depth - KEPT_CALLS).text);
		output_end_line(out);
	}
}

static void print_death(const struct trace_process *process, struct output *out)
{
	g_autofree char *death = describe_death(process);

	output_end_line(out);
	output_style(out, STYLE_ALERT);
	append_printable(out->text, death);
	output_style(out, STYLE_PLAIN);
	output_end_line(out);
}

void last_stacks_print(struct last_stacks *stacks, struct output *out, uint64_t until_ns)
{
	const struct last_stack *const *all = (const struct last_stack **)stacks->all->pdata;
	size_t next = 0;

	g_ptr_array_sort(stacks->all, compare_stacks);
	for (uint32_t id = 0; id < stacks->trace->processes->len; id++) {
		const struct trace_process *process = trace_process(stacks->trace, id);
		bool has_stack = next < stacks->all->len && all[next]->thread->process == id;

		if (has_stack || (was_killed(process) && process->exit_ns < until_ns))
			print_death(process, out);
		for (; next < stacks->all->len && all[next]->thread->process == id; next++)
			print_stack(stacks->trace, all[next], out);
	}
}

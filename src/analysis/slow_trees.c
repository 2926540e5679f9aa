#include "analysis/slow_trees.h"

#include "analysis/tree_builder.h"
#include "base/compare.h"

/* Slow calls of one thread that overlap, by their start. */
struct window {
	struct tree_builder builder;
	struct slow_call **next, **end;
};

/* Calls that took no time may have begun at the same instant; the slow one is the last of them. */
static bool enter_slow_call(struct window *window, struct call *call)
{
	while (window->next < window->end && (*window->next)->stint.start_ns < call->entered_ns)
		window->next++;
	for (struct slow_call **slow = window->next; slow < window->end; slow++) {
		const struct stint *stint = &(*slow)->stint;

		if (stint->start_ns == call->entered_ns && stint->depth == call->depth &&
		    stint->function == call->function) {
			(*slow)->node = call->tag =
				tree_builder_add_apart(&window->builder, call->tag, call->function);
			(*slow)->tree = window->builder.tree;
			return true;
		}
	}
	return false;
}

ALWAYS_INLINE void enter_call(void *view, const struct trace_thread *thread, struct call *call,
                              uint64_t time_ns)
{
	struct window *window = view;
	bool is_due =
		window->next < window->end && call->entered_ns >= (*window->next)->stint.start_ns;

	if (G_LIKELY(!is_due) || !enter_slow_call(window, call))
		tree_builder_enter(&window->builder, thread, call, time_ns);
}

static struct call_tree *read_window(struct trace *trace, struct cursor_options options,
                                     struct slow_call **first, struct slow_call **end,
                                     GError **error)
{
	static const struct visitor visitor = { .enter = enter_call, .leave = tree_builder_leave };
	g_autofree bool *threads = g_new0(bool, trace->threads->len);

	threads[(*first)->stint.thread] = true;
	options.threads = threads;
	options.since_ns = (*first)->stint.start_ns;

	AUTO(cursor) cursor = cursor_new(trace, &options);
	struct window window = { tree_builder_start_thinning(cursor), first, end };

	return tree_builder_finish(&window.builder, cursor_walk(cursor, &visitor, &window, error),
	                           error);
}

static int compare_places(const void *left, const void *right)
{
	const struct slow_call *const *a = left, *const *b = right;

	return COMPARE((*a)->stint.thread, (*b)->stint.thread)
	               ?: COMPARE((*a)->stint.start_ns, (*b)->stint.start_ns);
}

bool find_slow_trees(struct overview *overview, struct trace *trace,
                     const struct cursor_options *selection, GError **error)
{
	g_autofree struct slow_call **calls =
		g_new(struct slow_call *, overview->slow_calls->len + 1);
	struct slow_call **end = calls;
	struct cursor_options options = *selection;

	for (size_t i = 0; i < overview->slow_calls->len; i++) {
		struct slow_call *call = &g_array_index(overview->slow_calls, struct slow_call, i);
		const struct tree_node *node = call_tree_node(overview->tree, call->node);

		/* The only call on its path, as main() is, has its tree already. */
		if (node->function != NO_FUNCTION && node->calls == 1 &&
		    node->total_ns == call->duration_ns)
			call->tree = overview->tree;
		else
			*end++ = call;
	}
	qsort(calls, end - calls, sizeof(*calls), compare_places);
	for (struct slow_call **first = calls, **next = calls; first < end; first = next) {
		options.until_ns = (*first)->stint.start_ns + 1;
		for (; next < end && (*next)->stint.thread == (*first)->stint.thread &&
		       (*next)->stint.start_ns < options.until_ns;
		     next++)
			options.until_ns = MAX(options.until_ns, (*next)->stint.end_ns + 1);

		struct call_tree *tree = read_window(trace, options, first, next, error);

		if (!tree)
			return false;
		g_ptr_array_add(overview->slow_trees, tree);
	}
	return true;
}

#include "analysis/slowest.h"

#include "base/error.h"

struct search {
	const bool *is_sought; /* by function */
	const struct trace_thread *thread;
	uint64_t duration_ns, start_ns, end_ns;
	bool was_resumed;
};

ALWAYS_INLINE void consider(void *view, const struct trace_thread *thread, struct call *call,
                            struct call_end end)
{
	struct search *search = view;

	if (!search->is_sought[call->function] || end.fate == FATE_SUSPENDED)
		return;

	/* Of one that began earlier, the part that is missing counts too. */
	uint64_t ns = call->origin == CALL_ONGOING ? end.time_ns - call->entered_ns
	                                           : call_duration(call, end);

	if (!search->thread || ns > search->duration_ns)
		*search = (struct search){
			search->is_sought, thread,      ns,
			call->entered_ns,  end.time_ns, call->origin == CALL_RESUMED
		};
}

static void choose_only(GStrv *globs, uint32_t id)
{
	g_strfreev(*globs);
	*globs = g_new0(char *, 2);
	**globs = g_strdup_printf("%u", id);
}

bool scope_narrow_to_slowest(struct scope *scope, struct trace *trace, GError **error)
{
	static const struct visitor visitor = { .leave = consider };

	if (!scope->slowest)
		return true;

	g_autofree bool *is_sought = match_functions(trace, scope->slowest);
	struct scope all_functions = *scope;
	struct search search = { .is_sought = is_sought };

	all_functions.functions = all_functions.excluded = all_functions.under = NULL;
	all_functions.depth = UINT64_MAX;

	AUTO(cursor) cursor = scope_cursor(&all_functions, trace, ORDER_BY_THREAD, NULL);

	if (!cursor_walk(cursor, &visitor, &search, error))
		return false;
	if (!search.thread)
		return fail(error, ERROR_FAILED, "%s has no call for --slowest to show",
		            trace->path);
	choose_only(&scope->processes, search.thread->pid);
	/* A coroutine may have run on other threads before. */
	if (!search.was_resumed)
		choose_only(&scope->threads, search.thread->tid);
	scope->since_ns = MAX(search.start_ns, trace->start_ns + scope->since_ns) - trace->start_ns;
	scope->until_ns = MIN(search.end_ns + 1 - trace->start_ns, scope->until_ns);
	return true;
}

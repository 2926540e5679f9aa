#include "analysis/census.h"

#include <inttypes.h>

#include "base/units.h"
#include "trace/cursor.h"

struct tally {
	struct census *census;
	bool *is_called;
};

ALWAYS_INLINE void count_call(void *view, const struct trace_thread *thread, struct call *call,
                              G_GNUC_UNUSED uint64_t time_ns)
{
	struct tally *tally = view;

	tally->census->calls_by_thread[thread->id] += call->origin == CALL_ENTERED;
	tally->is_called[call->function] = true;
}

struct census *take_census(struct trace *trace, void (*on_progress)(double share), GError **error)
{
	static const struct visitor visitor = { .enter = count_call };
	struct cursor_options options = { .until_ns = UINT64_MAX, .on_progress = on_progress };
	AUTO(cursor) cursor = cursor_new(trace, &options);
	g_autofree struct census *census =
		g_malloc0(sizeof(*census) + trace->threads->len * sizeof(uint64_t));
	g_autofree bool *is_called = g_new0(bool, trace->functions->len);

	if (!cursor_walk(cursor, &visitor, &(struct tally){ census, is_called }, error))
		return NULL;
	for (uint32_t id = 0; id < trace->threads->len; id++)
		census->calls += census->calls_by_thread[id];
	for (uint32_t id = 0; id < trace->functions->len; id++)
		census->functions_called += is_called[id];
	census->lost_events = cursor_lost_events(cursor);
	/* A snapshot's end counts the calls that lead up to its start, too. */
	if (trace_is_complete(trace) && (trace->since_ns ? census->calls > trace->end.calls
	                                                 : census->calls != trace->end.calls))
		trace_add_problem(trace, "it has %s, not %s",
		                  format_counted(census->calls, "call").text,
		                  format_count(trace->end.calls).text);
	return g_steal_pointer(&census);
}

/* profiler.h: the visitor that makes a profile by function, for walks that do more besides. */
#pragma once

#include "analysis/profile.h"
#include "analysis/sampler.h"

struct profiler {
	struct profile_row *by_function;
	struct sampler sampler;
};

struct profiler profiler_start(const struct trace *trace);
struct profile *profiler_finish(struct profiler *profiler, const struct trace *trace);

ALWAYS_INLINE void profile_row_add(struct profile_row *row, struct sampler *sampler,
                                   const struct call *call, struct call_end end)
{
	row->calls += call->origin == CALL_ENTERED;
	row->self_ns += call->self_ns;
	row->total_ns += end.stint_ns * call->is_outermost;
	if (G_UNLIKELY(end.waited) && call->is_outermost)
		waited_add(&row->waited, end.waited);
	if (G_LIKELY(call_is_timed(call, end)))
		sampler_add(sampler, row->durations, call_duration(call, end));
}

ALWAYS_INLINE void profiler_leave(void *view, G_GNUC_UNUSED const struct trace_thread *thread,
                                  struct call *call, struct call_end end)
{
	struct profiler *profiler = view;

	profile_row_add(&profiler->by_function[call->function], &profiler->sampler, call, end);
}

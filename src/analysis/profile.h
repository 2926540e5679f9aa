/* profile.h: calls, times and the spread of durations, by function or by function and caller. */
#pragma once

#include "base/histogram.h"
#include "trace/cursor.h"

struct profile_row {
	uint64_t calls, total_ns, self_ns;
	struct waited waited;        /* of total_ns */
	struct histogram *durations; /* of the calls whose entry and end were both seen */
	uint32_t function;
	uint32_t caller; /* NO_FUNCTION if unknown, and in a profile by function */
};

struct profile {
	GPtrArray *rows; /* those with any call or time, in no order */
};

struct profile *profile_by_function(const struct trace *trace, struct cursor *cursor,
                                    GError **error);

/* Only for the functions that are set in `callees`. A caller need not have been traced. */
struct profile *profile_by_caller(const struct trace *trace, struct cursor *cursor,
                                  const bool *callees, GError **error);

void profile_free(struct profile *profile);
DEFINE_AUTO(profile)

/*
 * export.h: a trace in other tools' formats, a file or a folder each. Timelines stream through
 * export/timeline.h, and profiles are written from export/stacks.h.
 * A failed write stops the export early, and shows in `out`.
 */
#pragma once

#include "present/table.h"
#include "trace/cursor.h"

/* In the order of WEIGHTS. Those from WEIGHT_ALLOCATIONS to WEIGHT_LEAKS are of the heap. */
enum weight {
	WEIGHT_TIME,
	WEIGHT_CALLS,
	WEIGHT_ALLOCATIONS,
	WEIGHT_BYTES,
	WEIGHT_PEAK,
	WEIGHT_LEAKS,
	WEIGHT_STACKS,
	WEIGHT_KINDS
};

#define WEIGHTS "time|calls|allocations|bytes|peak|leaks|stacks"

struct export
{
	struct trace *trace;
	struct cursor_options selection;
	struct output *out;
	const char *path; /* of the output */
	enum weight measure;
	uint64_t min_ns;       /* a timeline leaves out shorter calls */
	uint64_t viewer_bytes; /* 0 for the format's own limit */

	uint64_t lost_events; /* a result */
};

bool export_perfetto(struct export *job, GError **error);
bool export_chrome(struct export *job, GError **error);
bool export_folded(struct export *job, GError **error);
bool export_pprof(struct export *job, GError **error);
bool export_csv(struct export *job, GError **error);
bool export_ctf(struct export *job, GError **error); /* into the folder at `path` */
bool export_heaptrack(struct export *job, GError **error);
bool export_html(struct export *job, GError **error);

struct period {
	uint64_t start_ns, end_ns;
};

/* The part of the trace's time that is selected. */
static inline struct period export_period(const struct export *job)
{
	const struct trace *trace = job->trace;

	return (struct period){ CLAMP(job->selection.since_ns, trace->start_ns, trace->end_ns),
		                CLAMP(job->selection.until_ns, trace->start_ns, trace->end_ns) };
}

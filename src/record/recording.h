/* recording.h: what all parts of the recorder share. */
#pragma once

#include "record/calls/busiest.h"
#include "record/catalog.h"
#include "record/options.h"
#include "record/waits/switches.h"
#include "record/windows.h"
#include "session/session.h"
#include "session/timebase.h"
#include "trace/history.h"

struct recording {
	struct session *session; /* takes the notes */
	const struct record_options *options;
	struct memory memory;
	struct planner *planner;
	struct trace_writer *writer;
	struct catalog *catalog;
	struct busiest *busiest;
	struct tallies *tallies;
	struct switches *switches;    /* NULL unless waits are recorded */
	struct kernel_source *kernel; /* NULL without --kernel */
	void *sources[DATA_TYPES];    /* see source.h */
	uint64_t start_ticks, start_ns;

	struct windows windows;
	unsigned now_on; /* enum switch_bit; this and the next are the commands' */
	bool was_switched;
	atomic_bool has_heap; /* allocations have been traced at some time */

	/* With --flight, and otherwise NULL. `writer` then writes to the history. */
	struct flight *flight;
	struct history *history;

	/* Of the plans so far, for the planning thread. */
	struct patching patching;
	bool misses_allocator;

	/* These change only between rounds of draining. */
	struct timebase timebase;
	uint64_t min_ticks;     /* --min-time */
	double ticks_per_probe; /* 0 until the first process has measured it */

	_Atomic uint64_t lost;
	atomic_bool scribbled; /* the shared memory held nonsense */
};

/* Takes `trace`, the descriptor to write to. Close it even if this fails. */
bool recording_open(struct recording *recording, struct session *session,
                    const struct record_options *options, int trace, GError **error);
void recording_close(struct recording *recording);

/* The events lost so far, with those that no thread has told of yet. */
uint64_t recording_losses(const struct recording *recording);

/* The time that an event would get now. */
uint64_t recording_now(const struct recording *recording);

/* No event is later than this: it lies hours beyond the last update of the timebase. */
static inline uint64_t recording_horizon(const struct recording *recording)
{
	return recording->timebase.now.ticks + (UINT64_C(1) << 45);
}

/* False, and the memory counts as scribbled, for a time that no event can have. */
static inline bool recording_believes_time(struct recording *recording, uint64_t time)
{
	if (time < recording->start_ticks || time > recording_horizon(recording))
		recording->scribbled = true;
	return !recording->scribbled;
}

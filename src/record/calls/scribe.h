/*
 * scribe.h: keeps one thread's stack, and writes those of its calls that the user wants.
 * Pairing decides what happened to each call; this applies --depth, --under, --min-time and the
 * filters of --args.
 */
#pragma once

#include "record/calls/stack.h"
#include "record/recording.h"
#include "trace/encoder.h"

struct scribe {
	struct recording *recording;
	struct trace_writer *writer;
	struct call_stack stack;
	pid_t tid;
	uint32_t thread;  /* its id in the trace */
	bool keeps_all;   /* there is no filter */
	uint64_t written; /* the time of the last event written */
	struct overhead overhead, overhead_written;
	struct thread_waits *waits; /* its own; NULL unless waits are recorded */

	/* With a filter: the calls on the stack that are not hidden, and the wanted ones among
	 * them. */
	uint64_t kept, wanted;
	uint64_t on_trial; /* the frames with FRAME_ON_TRIAL */

	GHashTable *marks; /* see tallies.h; or NULL */

	struct call_note *notes; /* see call_notes.h */
	unsigned fresh_notes;    /* a bit for each that came since the last entry or return */

	/* While a block is open. Whoever else writes to it keeps `stack` and `written` true. */
	struct encoder *encoder;
	struct block_header block;
	uint64_t block_start, events_since_stack, flushed_probes;
};

/* Whether every call is written as it begins. */
static inline bool scribe_writes_at_once(const struct scribe *scribe)
{
	return scribe->keeps_all && !scribe->on_trial;
}

static inline bool scribe_owes_overhead(const struct scribe *scribe)
{
	return scribe->overhead.filtered_probes != scribe->overhead_written.filtered_probes ||
	       scribe->overhead.paused_ticks != scribe->overhead_written.paused_ticks;
}

/*
 * What the tracer has added to a call that is not hidden, with `probes` beyond the filtered ones.
 */
static inline uint64_t scribe_own_ticks(const struct scribe *scribe, const struct frame *frame,
                                        uint64_t probes)
{
	probes += scribe->overhead.filtered_probes - frame->before.filtered_probes;
	return scribe->overhead.paused_ticks - frame->before.paused_ticks +
	       (uint64_t)(probes * scribe->recording->ticks_per_probe);
}

void scribe_init(struct scribe *scribe, struct recording *recording, uint32_t thread,
                 uint64_t time);
void scribe_clear(struct scribe *scribe);

/* Pushes the call that an entry event began. FRAME_HIDDEN in `flags` keeps it out of the trace. */
void scribe_enter(struct scribe *scribe, struct event event, const struct site *site,
                  unsigned flags);

/* Pops the innermost call. With OP_SUSPEND, a copy of what it returns can be resumed. */
const struct frame *scribe_close(struct scribe *scribe, enum op how, uint64_t time);
void scribe_resume(struct scribe *scribe, struct frame frame, uint64_t suspended, uint64_t time);

/* Writes an event inside the open calls. Its operands then go to the encoder that this returns. */
struct encoder *scribe_event(struct scribe *scribe, enum op op, uint64_t time);

/* The same, with nothing before it. */
struct encoder *scribe_put_op(struct scribe *scribe, enum op op, uint64_t time);
void scribe_put_with(struct scribe *scribe, enum op op, uint64_t time, uint64_t operand);

void scribe_pause(struct scribe *scribe, uint64_t ticks, uint64_t time);
void scribe_lost(struct scribe *scribe, uint64_t count, uint64_t time);

void scribe_flush(struct scribe *scribe);

/*
 * For a snapshot. The first writes all that is held back up to `time`. The second then tells
 * another writer that the tracing ended there, after `lost` events that were dropped.
 */
void scribe_catch_up(struct scribe *scribe, uint64_t time);
void scribe_write_ending(struct scribe copy, struct trace_writer *writer, uint64_t lost,
                         uint64_t time);

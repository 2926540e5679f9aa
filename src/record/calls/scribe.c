#include "record/calls/scribe.h"

#include "record/call_notes.h"
#include "record/calls/overhead.h"
#include "record/calls/tallies.h"
#include "record/flight/watch.h"

enum {
	/* A block repeats the open calls unless they would be a large part of it. */
	ALWAYS_REPEATED_DEPTH = 64,
	EVENTS_PER_REPEATED_CALL = 16,
};

void scribe_init(struct scribe *scribe, struct recording *recording, uint32_t thread, uint64_t time)
{
	*scribe = (struct scribe){
		.recording = recording,
		.writer = recording->writer,
		.thread = thread,
		.keeps_all = !record_filters(recording->options),
		.written = time,
	};
	stack_init(&scribe->stack);
}

void scribe_clear(struct scribe *scribe)
{
	scribe_flush(scribe);
	g_free(scribe->stack.frames);
	g_free(scribe->notes);
	tallies_lose_track(scribe);
	g_clear_pointer(&scribe->waits, thread_waits_free);
}

static const struct site *site_of(const struct scribe *scribe, const struct frame *frame)
{
	return catalog_site(scribe->recording->catalog, frame->word);
}

static bool is_written(const struct frame *frame)
{
	return !(frame->flags & (FRAME_HIDDEN | FRAME_PENDING));
}

static uint64_t ns_between(const struct scribe *scribe, uint64_t earlier, uint64_t later)
{
	return later > earlier ? timebase_span_ns(&scribe->recording->timebase, later - earlier)
	                       : 0;
}

static void open_block(struct scribe *scribe)
{
	size_t depth = stack_depth(&scribe->stack);

	scribe->encoder = encoder_take();
	scribe->block_start = scribe->written;
	scribe->block.flags = 0;
	/* In flight, any block may come to be the first. */
	if (depth > ALWAYS_REPEATED_DEPTH && !scribe->recording->flight &&
	    depth * EVENTS_PER_REPEATED_CALL > scribe->events_since_stack)
		return;

	scribe->block.flags = BLOCK_HAS_STACK;
	scribe->events_since_stack = 0;
	for (const struct frame *frame = scribe->stack.frames; frame <= scribe->stack.top;
	     frame++) {
		if (!is_written(frame))
			continue;
		append_varint(scribe->encoder->stack, site_of(scribe, frame)->id);
		append_varint(scribe->encoder->stack,
		              ns_between(scribe, frame->time, scribe->written));
	}
}

void scribe_flush(struct scribe *scribe)
{
	const struct timebase *timebase = &scribe->recording->timebase;
	struct block_header *block = &scribe->block;

	if (!scribe->encoder)
		return;
	block->thread = scribe->thread;
	/* The last block may have ended long ago, when the clock's rate was another. */
	block->start_ns = block->end_ns ?: timebase_ns(timebase, scribe->block_start);
	block->end_ns = MAX(block->start_ns, timebase_ns(timebase, scribe->written));
	block->ticks = scribe->written - scribe->block_start;
	scribe->events_since_stack += encoder_events(scribe->encoder);
	scribe->flushed_probes += encoder_probes(scribe->encoder);
	encoder_finish(g_steal_pointer(&scribe->encoder), scribe->writer, *block);
	block->sequence++;
	if (scribe->recording->options->selection.triggers &&
	    scribe->writer == scribe->recording->writer)
		watch_block(scribe);
}

static inline struct encoder *scribe_encoder(struct scribe *scribe)
{
	if (scribe->encoder && encoder_is_full(scribe->encoder))
		scribe_flush(scribe);
	if (!scribe->encoder)
		open_block(scribe);
	return scribe->encoder;
}

static inline void put(struct scribe *scribe, uint32_t code, uint64_t time)
{
	time = MAX(time, scribe->written);
	pens_put(&scribe_encoder(scribe)->pens, code, time - scribe->written);
	scribe->written = time;
}

struct encoder *scribe_put_op(struct scribe *scribe, enum op op, uint64_t time)
{
	put(scribe, op, time);
	return scribe->encoder;
}

void scribe_put_with(struct scribe *scribe, enum op op, uint64_t time, uint64_t operand)
{
	put(scribe, op, time);
	append_varint(scribe->encoder->operands, operand);
}

static void put_resume(struct scribe *scribe, struct frame *frame, uint64_t suspended,
                       uint64_t time)
{
	frame->flags |= FRAME_PENDING; /* A block that opens now must not list it. */
	scribe_put_with(scribe, OP_RESUME, time, site_of(scribe, frame)->id);
	append_varint(scribe->encoder->operands, ns_between(scribe, frame->time, scribe->written));
	append_varint(scribe->encoder->operands, ns_between(scribe, suspended, scribe->written));
	frame->flags &= ~FRAME_PENDING;
}

static void put_entry(struct scribe *scribe, struct frame *frame, const struct site *site)
{
	overhead_write(scribe, frame->before, frame->time);
	if (frame->notes) {
		call_notes_write_kept(scribe, frame->notes, frame->time);
		g_clear_slist(&frame->notes, g_free);
	} else if (scribe->fresh_notes) {
		call_notes_write_entry(scribe, frame->word, frame->time);
	}
	put(scribe, entry_code(site->id), frame->time);
	scribe->encoder->calls++;
	frame->flags &= ~FRAME_PENDING;
	/* It was suspended before it proved long enough, and this thread has since moved on. */
	if (frame->time < scribe->written) {
		put(scribe, OP_SUSPEND, scribe->written);
		put_resume(scribe, frame, frame->time, scribe->written);
	}
}

/* A call that is kept brings its callers with it. */
static void put_pending(struct scribe *scribe)
{
	struct frame *frame = scribe->stack.top;

	while (frame > scribe->stack.frames && !is_written(frame))
		frame--;
	while (++frame <= scribe->stack.top)
		if (frame->flags & FRAME_PENDING)
			put_entry(scribe, frame, site_of(scribe, frame));
}

/* The caller fills in the rest. Copying a frame that was just built would stall the CPU. */
static inline struct frame *push(struct scribe *scribe, unsigned flags, const struct site *site)
{
	stack_reserve(&scribe->stack, 1);
	if (!scribe->keeps_all && !(flags & FRAME_HIDDEN)) {
		scribe->kept++;
		scribe->wanted += site->is_wanted;
	}
	(++scribe->stack.top)->flags = flags;
	return scribe->stack.top;
}

static bool is_filtered_out(const struct scribe *scribe, const struct site *site)
{
	const struct record_options *options = scribe->recording->options;

	return site->is_unrecorded || (options->depth && scribe->kept >= options->depth) ||
	       (options->selection.wanted && !scribe->wanted && !site->is_wanted) ||
	       (scribe->on_trial && !site->awaits_result);
}

static void begin_measured(struct scribe *scribe, struct frame *frame)
{
	frame->flags |= FRAME_MEASURED;
	frame->before = scribe->overhead;
	watch_begin(scribe, frame);
	tallies_enter(scribe, false);
}

void scribe_enter(struct scribe *scribe, struct event event, const struct site *site,
                  unsigned flags)
{
	bool is_hidden = flags & FRAME_HIDDEN || is_filtered_out(scribe, site) ||
	                 (scribe->fresh_notes && call_notes_reject(scribe, event.word));
	struct frame *frame =
		push(scribe, flags | (is_hidden ? FRAME_HIDDEN : FRAME_PENDING), site);

	frame->word = event.word;
	frame->notes = NULL;
	frame->time = event.time;
	scribe->overhead.filtered_probes += is_hidden;
	if (G_UNLIKELY(site && site->measured) && !(flags & FRAME_HIDDEN))
		begin_measured(scribe, frame);
	if (is_hidden)
		return;
	frame->before = scribe->overhead;
	if (G_UNLIKELY(site->slow_ns))
		watch_begin(scribe, frame);
	if (G_UNLIKELY(site->awaits_result)) {
		frame->flags |= FRAME_ON_TRIAL;
		scribe->on_trial++;
	}
	if (!scribe->recording->options->min_time_ns && !site->awaits_result)
		put_entry(scribe, frame, site);
	else if (scribe->fresh_notes)
		frame->notes = call_notes_keep(scribe, event.word);
}

/* By the duration that a report will show. */
static bool is_long_enough(const struct scribe *scribe, const struct frame *frame, uint64_t time)
{
	return time >=
	       frame->time + scribe_own_ticks(scribe, frame, 1) + scribe->recording->min_ticks;
}

/* A call whose result is not known cannot fail its filter. */
static bool is_worth_keeping(const struct scribe *scribe, const struct frame *frame, enum op how,
                             uint64_t time)
{
	if (frame->flags & FRAME_ON_TRIAL && how <= OP_TAIL_RETURN &&
	    call_notes_reject_result(scribe, frame->word, frame->notes))
		return false;
	return !scribe->recording->options->min_time_ns || is_long_enough(scribe, frame, time);
}

const struct frame *scribe_close(struct scribe *scribe, enum op how, uint64_t time)
{
	struct frame *frame = scribe->stack.top;

	if (G_UNLIKELY(frame->flags & FRAME_MEASURED))
		tallies_close(scribe, how, time);
	if (frame->flags & FRAME_PENDING && is_worth_keeping(scribe, frame, how, time))
		put_pending(scribe);
	if (is_written(frame)) {
		if (scribe->recording->flight && site_of(scribe, frame)->slow_ns)
			watch_end(scribe, site_of(scribe, frame), how, time);
		overhead_write(scribe, scribe->overhead, time);
		if (scribe->fresh_notes && how <= OP_TAIL_RETURN)
			call_notes_write_return(scribe, frame->word, time);
		put(scribe, how, time);
	} else {
		if (frame->flags & FRAME_PENDING && frame->notes)
			g_clear_slist(&frame->notes, g_free);
		scribe->overhead.filtered_probes +=
			!!(frame->flags & FRAME_PENDING) + (how == OP_RETURN);
	}
	if (!scribe->keeps_all && !(frame->flags & FRAME_HIDDEN)) {
		scribe->kept--;
		if (scribe->wanted)
			scribe->wanted -= site_of(scribe, frame)->is_wanted;
	}
	scribe->on_trial -= !!(frame->flags & FRAME_ON_TRIAL);
	frame->flags &= ~FRAME_ON_TRIAL;
	return scribe->stack.top--;
}

void scribe_resume(struct scribe *scribe, struct frame frame, uint64_t suspended, uint64_t time)
{
	if (is_written(&frame)) {
		put_pending(scribe);
		overhead_write(scribe, scribe->overhead, time);
	}
	frame.before = scribe->overhead;

	struct frame *pushed = push(scribe, frame.flags, site_of(scribe, &frame));

	*pushed = frame;
	watch_begin(scribe, pushed);
	if (pushed->flags & FRAME_MEASURED)
		tallies_enter(scribe, true);
	if (is_written(pushed))
		put_resume(scribe, pushed, suspended, time);
}

struct encoder *scribe_event(struct scribe *scribe, enum op op, uint64_t time)
{
	if (!scribe_writes_at_once(scribe))
		put_pending(scribe);
	if (scribe->waits || G_UNLIKELY(scribe_owes_overhead(scribe)))
		overhead_write(scribe, scribe->overhead, time);
	return scribe_put_op(scribe, op, time);
}

void scribe_pause(struct scribe *scribe, uint64_t ticks, uint64_t time)
{
	scribe->overhead.paused_ticks += ticks;
	if (scribe->waits)
		schedule_excuse(&scribe->waits->schedule, time - ticks, time);
	/* The fast path writes events without looking at what is owed. */
	if (scribe_writes_at_once(scribe) && stack_depth(&scribe->stack) > 0)
		overhead_write(scribe, scribe->overhead, time);
}

void scribe_lost(struct scribe *scribe, uint64_t count, uint64_t time)
{
	tallies_lose_track(scribe);
	scribe_put_with(scribe, OP_LOST, time, count);
	scribe->encoder->lost += count;
	scribe->recording->lost += count;
}

void scribe_catch_up(struct scribe *scribe, uint64_t time)
{
	if (scribe->waits)
		thread_waits_update(scribe->waits);
	put_pending(scribe);
	overhead_write(scribe, scribe->overhead, time);
	scribe_flush(scribe);
}

void scribe_write_ending(struct scribe copy, struct trace_writer *writer, uint64_t lost,
                         uint64_t time)
{
	copy.writer = writer;
	for (; copy.stack.top > copy.stack.frames; copy.stack.top--)
		if (is_written(copy.stack.top))
			put(&copy,
			    lost || copy.stack.top->flags & FRAME_UNTIMED ? OP_VANISH
			                                                  : OP_LEFT_OPEN,
			    lost ? 0 : time);
	if (lost) {
		scribe_put_with(&copy, OP_LOST, time, lost);
		copy.encoder->lost += lost;
	}
	scribe_flush(&copy);
}

#include "record/stream.h"

#include "record/calls/pauses.h"
#include "record/kernel/source.h"
#include "record/kernel/steps.h"

enum {
	BLOCKS_PER_HISTORY = 8, /* of raw events; most take far less room in a block */
	BYTES_PER_OPEN_CALL = 16 * EVENT_SIZE,
};

static bool go_to_chunk(struct stream *stream, uint32_t index)
{
	struct chunk *chunk = memory_chunk(&stream->recording->memory, index);

	if (!chunk) {
		stream->recording->scribbled = true;
		return false;
	}
	stream->chunk = chunk;
	stream->chunk_index = index;
	stream->offset = CHUNK_START;
	return true;
}

bool stream_open(struct stream *stream)
{
	memcpy(stream->name, stream->lane->name, sizeof(stream->lane->name));
	memcpy(stream->own_name, stream->name, sizeof(stream->name));
	return go_to_chunk(stream, stream->lane->first_chunk);
}

/* Emptied first, so that a scribbled chain that leads back to it ends there. */
static void free_chunk(struct memory *memory, struct chunk *chunk, uint32_t index)
{
	atomic_store_explicit(&chunk->next, 0, memory_order_relaxed);
	atomic_store_explicit(&chunk->used, CHUNK_START, memory_order_relaxed);
	memory_free_chunk(memory, index);
}

static const struct event *next_events(const struct stream *stream)
{
	return (const struct event *)((const char *)stream->chunk + stream->offset);
}

/* How many events lie ready at next_events(). Frees the chunks that it moves past. */
static size_t count_ready(struct stream *stream)
{
	while (!stream->recording->scribbled) {
		struct chunk *chunk = stream->chunk;
		uint32_t index = stream->chunk_index;
		/*
		 * Acquire (C) and (B), pair with the releases in runtime/writer.c. In this order.
		 */
		uint32_t next = atomic_load_explicit(&chunk->next, memory_order_acquire);
		uint32_t used = atomic_load_explicit(&chunk->used, memory_order_acquire);

		if (used < stream->offset || used > CHUNK_END || used % EVENT_SIZE ||
		    next == index + 1)
			stream->recording->scribbled = true;
		else if (used > stream->offset || !next)
			return (used - stream->offset) / EVENT_SIZE;
		else if (go_to_chunk(stream, next - 1))
			free_chunk(&stream->recording->memory, chunk, index);
	}
	return 0;
}

bool stream_peek(struct stream *stream, struct event *event)
{
	if (count_ready(stream) == 0)
		return false;
	*event = event_read_once(next_events(stream));
	return true;
}

bool stream_has_full_chunk(const struct stream *stream)
{
	return atomic_load_explicit(&stream->chunk->next, memory_order_relaxed);
}

void stream_begin(struct stream *stream, const struct scribe *earlier, uint64_t time)
{
	struct process_entry process = {
		.pid = stream->task.pid,
		.parent_pid = stream->lane->parent_pid % PID_LIMIT,
		.program = stream->lane->program,
	};
	uint32_t thread =
		earlier ? earlier->thread
			: catalog_add_thread(stream->recording->catalog, &stream->image->id,
	                                     process, stream->task.tid, stream->name);

	pairing_init(&stream->pairing, stream->recording, &stream->image->parking, thread, time);
	stream->pairing.own_stack = stream->lane->stack;
	if (earlier) {
		scribe_clear(&stream->pairing.scribe);
		stream->pairing.scribe = *earlier;
		stream->pairing.time = earlier->written;
	} else if (stream->recording->switches) {
		stream->pairing.scribe.waits =
			thread_waits_new(stream->recording->switches, stream->task.tid, time);
	}
	stream->pairing.scribe.tid = stream->task.tid;
	stream->is_started = true;
}

void stream_start(struct stream *stream, uint64_t time)
{
	struct kernel_source *kernel = stream->recording->kernel;

	if (!kernel || !kernel_threads_join(&kernel->threads, stream, time))
		stream_begin(stream, NULL, time);
}

/* A history drops whole blocks, so they must be small beside it, yet larger than their stacks. */
static bool fills_block(const struct stream *stream, uint64_t bytes)
{
	return stream->recording->flight &&
	       bytes >= stream->recording->options->flight_size / BLOCKS_PER_HISTORY +
	                        stack_depth(&stream->pairing.scribe.stack) * BYTES_PER_OPEN_CALL;
}

/* False if the kernel's later steps must wait for an event that could not be taken. */
static bool read_events(struct stream *stream, uint64_t until, uint64_t deadline)
{
	struct recording *recording = stream->recording;
	uint64_t unflushed = 0;

	for (size_t count;
	     stream->is_started && !stream->is_held && (count = count_ready(stream));) {
		const struct event *events = next_events(stream);
		uint64_t time = event_read_once(events).time;

		if (!recording_believes_time(recording, time) || time > MIN(until, deadline))
			break;
		if (stream->pairing.scribe.waits)
			thread_waits_update(stream->pairing.scribe.waits);

		uint64_t last = stream->kernel ? kernel_steps_write_before(stream->kernel, time,
		                                                           MIN(until, deadline))
		                               : deadline;
		if (!last)
			return false;

		size_t passed = pauses_pass(&stream->pairing, events, count, &last);
		stream->offset += passed * EVENT_SIZE;
		stream->was_active = true;
		if (passed)
			continue;

		size_t taken = pairing_take(&stream->pairing, events, count, last);
		if (!stream->pairing.has_data)
			busiest_sample(recording->busiest, recording->catalog, events, taken);
		stream->offset += taken * EVENT_SIZE;
		unflushed += taken * EVENT_SIZE;
		if (fills_block(stream, unflushed)) {
			stream_flush(stream);
			unflushed = 0;
		}
		if (taken < count) {
			stream->held = event_read_once(&events[taken]);
			stream->is_held = stream->held.time <= last && !recording->scribbled;
		}
	}
	return !stream->is_held;
}

void stream_read(struct stream *stream, uint64_t until, uint64_t deadline)
{
	if (read_events(stream, until, deadline) && stream->kernel)
		kernel_steps_write(stream->kernel, MIN(until, deadline));
}

void stream_release(struct stream *stream)
{
	GPtrArray *others = stream->image->streams;
	bool taken = pairing_take_in_order(&stream->pairing, stream->held);

	/*
	 * With no call anywhere, as for a forked child's first returns, the event is passed over.
	 */
	for (size_t i = 0; !taken && i < others->len; i++) {
		struct stream *other = others->pdata[i];

		if (other->is_started && pairing_give_up(&other->pairing, stream->held))
			taken = pairing_take_in_order(&stream->pairing, stream->held);
	}
	stream->offset += EVENT_SIZE;
	stream->is_held = false;
}

void stream_flush(struct stream *stream)
{
	if (stream->is_started)
		scribe_flush(&stream->pairing.scribe);
}

void stream_arm(struct stream *stream)
{
	stream->chunk->limit = 0;
}

/* A loss is told of only when it is over, which may be after the last event that we read. */
static uint64_t take_last_loss(struct stream *stream)
{
	uint64_t untold = atomic_exchange(&stream->lane->lost, 0);
	struct event next;

	return stream_peek(stream, &next) && event_kind(next.word) == EVENT_NOTICE &&
	                       event_site(next.word) == NOTICE_LOST
	               ? event_value(next.word)
	               : untold;
}

void stream_close(struct stream *stream, uint64_t time)
{
	struct memory *memory = &stream->recording->memory;
	uint64_t lost = stream->recording->scribbled ? 0 : take_last_loss(stream);

	if (stream->kernel)
		kernel_threads_part(stream);
	if (stream->is_started) {
		if (stream->pairing.scribe.waits)
			thread_waits_finish(stream->pairing.scribe.waits);
		if (lost)
			pairing_lose(&stream->pairing, lost);
		pairing_finish(&stream->pairing, time);
		trace_writer_retire(stream->recording->writer, RECORD_THREAD,
		                    stream->pairing.scribe.thread);
	} else {
		stream->recording->lost += lost;
	}
	if (stream->is_dead) {
		free_chunk(memory, stream->chunk, stream->chunk_index);
		stream->lane->ready = 0;
		release_bit(memory->shared->lane_bits, stream->lane - memory->shared->lanes);
	}
}

#include "record/heap/source.h"

#include <glob.h>
#include <stdio.h>

#include "base/lock.h"
#include "record/call_notes.h"
#include "record/calls/shortcut.h"
#include "record/heap/names.h"
#include "trace/heap/encode.h"

struct heap_source {
	struct recording *recording;
	struct places *places;
	_Atomic uint64_t allocations; /* of the threads that have ended */
	GMutex lock;
	struct name_table pools;
};

struct frames {
	uint64_t locations[MAX_STACK_FRAMES];
	unsigned count;
};

struct heap_thread {
	struct heap_source *source;
	uint32_t stacks[STACK_SLOTS];
	/* A signal handler fills the scratch slot while another is half filled. */
	struct frames cached, scratch;
	struct stack_trail trail;
	char pool_name[POOL_NAME_SIZE];
	uint32_t pool; /* 1 + the id of that name */
	uint64_t allocations;
};

static void write_numa_nodes(struct trace_writer *writer)
{
	glob_t found = { 0 };
	unsigned node, cpu;

	glob("/sys/devices/system/node/node[1-9]*/cpu[0-9]*", 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (sscanf(found.gl_pathv[i], "/sys/devices/system/node/node%u/cpu%u", &node,
		           &cpu) == 2 &&
		    cpu < HEAP_CPUS)
			trace_write_record(writer, RECORD_NUMA_NODE, "uu", (uint64_t)cpu,
			                   (uint64_t)node);
	globfree(&found);
}

void heap_source_take_allocations(struct recording *recording)
{
	if (atomic_exchange(&recording->has_heap, true))
		return;
	trace_write_record(recording->writer, RECORD_HEAP, "u",
	                   (uint64_t)recording->options->selection.kernel);
	write_numa_nodes(recording->writer);
}

static void *open_source(struct recording *recording)
{
	struct heap_source *source = g_new0(struct heap_source, 1);

	source->recording = recording;
	source->places = places_new(recording);
	source->pools = name_table_new(recording->writer, RECORD_POOL, "(further pools)");
	if (recording->options->selection.heap)
		heap_source_take_allocations(recording);
	return source;
}

static bool take_frames(struct heap_thread *thread, struct heap_word word, struct bytes payload)
{
	struct frames *frames = word.slot == SCRATCH_SLOT ? &thread->scratch : &thread->cached;
	size_t count = word.cpu >> FRAMES_COUNT_SHIFT;

	if (word.cpu & FRAMES_FIRST)
		frames->count = 0;
	if (count * sizeof(uint64_t) > bytes_left(&payload) || word.slot == NO_SLOT)
		return false;
	count = MIN(count, MAX_STACK_FRAMES - frames->count);
	for (size_t i = 0; i < count; i++)
		frames->locations[frames->count++] =
			((const volatile uint64_t *)payload.at)[i] & LOCATION_UNKNOWN;
	if (word.cpu & FRAMES_LAST)
		thread->stacks[word.slot] = places_intern(thread->source->places, &thread->trail,
		                                          frames->locations, frames->count);
	return true;
}

static void take_pool_block(struct heap_thread *thread, const void *payload,
                            struct heap_event *event)
{
	struct heap_pool_block copy;

	memcpy(&copy, payload, sizeof(copy));
	copy.pool[POOL_NAME_SIZE - 1] = '\0';
	if (!thread->pool || memcmp(copy.pool, thread->pool_name, POOL_NAME_SIZE) != 0) {
		LOCKED(&thread->source->lock);

		memcpy(thread->pool_name, copy.pool, POOL_NAME_SIZE);
		thread->pool = 1 + name_table_id(&thread->source->pools, copy.pool);
	}
	event->block = copy.block;
	event->pool = thread->pool - 1;
}

static inline struct heap_block read_small_block(const void *payload)
{
	const volatile struct heap_small_block *small = payload;

	return (struct heap_block){ small->address, small->requested, small->allocated, 0 };
}

static bool take_block(struct heap_thread *thread, struct bytes payload, struct heap_event *event)
{
	size_t size = bytes_left(&payload);

	if (event->family == FAMILY_POOL) {
		if (size != sizeof(struct heap_pool_block))
			return false;
		take_pool_block(thread, payload.at, event);
	} else if (size == sizeof(struct heap_small_block)) {
		event->block = read_small_block(payload.at);
		return true;
	} else if (size == sizeof(event->block)) {
		memcpy(&event->block, payload.at, size);
	} else {
		return false;
	}
	/* A pool may report any number, and so may a failed mremap(). */
	event->block.requested = MIN(event->block.requested, HEAP_MAX_SIZE - 1);
	event->block.allocated = MIN(event->block.allocated, HEAP_MAX_SIZE - 1);
	return true;
}

static inline void write_event(struct scribe *scribe, const struct heap_event *event, uint64_t time)
{
	struct encoder *encoder = scribe_event(scribe, OP_HEAP, time);

	if (G_UNLIKELY(!encoder->heap))
		encoder->heap = heap_encoder_new();
	heap_encode(encoder->heap, event, scribe->block_start);
}

static inline bool is_allocation(const struct heap_event *event)
{
	return (event->op == HEAP_ALLOCATE || event->op == HEAP_RESIZED) &
	       (event->block.address != 0) & (event->family <= FAMILY_REPLACED);
}

static bool take(void *source, void **own, struct scribe *scribe, struct event raw,
                 struct bytes payload)
{
	struct heap_word word = heap_word_unpack(event_value(raw.word));
	struct heap_thread *thread = *own;

	if (G_UNLIKELY(!thread)) {
		*own = thread = g_new0(struct heap_thread, 1);
		thread->source = source;
	}
	if (word.op == HEAP_FRAMES)
		return take_frames(thread, word, payload);
	if (word.op == HEAP_MARK)
		call_notes_take_stack(scribe, take_uint(&payload, sizeof(uint64_t)),
		                      thread->stacks[word.slot]);
	if (word.op == HEAP_MARK || !scribe->recording->has_heap)
		return true;

	struct heap_event event = { word.op, word.family, word.cpu,
		                    .stack = thread->stacks[word.slot] };

	if (word.op >= HEAP_OPS || word.family > FAMILY_POOL ||
	    !take_block(thread, payload, &event))
		return false;
	write_event(scribe, &event, raw.time);
	thread->allocations += is_allocation(&event);
	return true;
}

static inline bool is_small_block(uint64_t word)
{
	struct heap_word value = heap_word_unpack(event_value(word));

	return word == data_word(DATA_HEAP, sizeof(struct heap_small_block), event_value(word)) &&
	       value.op < HEAP_OPS && value.family < FAMILY_POOL;
}

size_t take_heap_run(struct scribe *scribe, struct heap_thread *thread, const struct event *events,
                     size_t count, uint64_t deadline)
{
	const size_t places = 1 + sizeof(struct heap_small_block) / EVENT_SIZE;
	struct leeway leeway;

	if (!thread || !scribe->recording->has_heap || !find_leeway(scribe, deadline, &leeway) ||
	    !scribe->encoder->heap)
		return 0;

	struct encoder *encoder = scribe->encoder;
	struct heap_encoder *heap = encoder->heap;
	struct pens pens = encoder->pens;
	uint64_t time = scribe->written;
	const struct event *next = events;
	const struct event *end = events + places * MIN(count / places, encoder_room(encoder));

	for (; next < end; next += places) {
		struct event raw = event_read_once(next);
		struct heap_word word = heap_word_unpack(event_value(raw.word));

		read_ahead(next);
		if (!is_small_block(raw.word) || !leeway_allows(leeway, time, raw.time))
			break;

		struct heap_event event = { word.op, word.family, word.cpu,
			                    .stack = thread->stacks[word.slot],
			                    .block = read_small_block(next + 1) };

		heap_encode(heap, &event, scribe->block_start);
		thread->allocations += is_allocation(&event);
		pens_put(&pens, OP_HEAP, raw.time - time);
		time = raw.time;
	}
	encoder->pens = pens;
	scribe->written = time;
	return next - events;
}

static void free_thread(void *own)
{
	struct heap_thread *thread = own;

	thread->source->allocations += thread->allocations;
	g_free(thread);
}

static void finish(void *state)
{
	places_write_lines(((struct heap_source *)state)->places);
}

static void free_source(void *state)
{
	struct heap_source *source = state;

	places_free(source->places);
	name_table_clear(&source->pools);
	g_free(source);
}

const struct event_source heap_source = { open_source, take, free_thread, finish, free_source };

uint64_t heap_source_allocations(const struct recording *recording)
{
	const struct heap_source *source = recording->sources[DATA_HEAP];

	return source->allocations;
}

struct places *heap_source_places(const struct recording *recording)
{
	return ((const struct heap_source *)recording->sources[DATA_HEAP])->places;
}

void heap_source_write(struct scribe *scribe, const struct heap_event *event, uint64_t time)
{
	struct heap_source *source = scribe->recording->sources[DATA_HEAP];

	write_event(scribe, event, time);
	if (event->op == HEAP_ALLOCATE && event->family != FAMILY_PAGES)
		source->allocations++;
}

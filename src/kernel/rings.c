#include "kernel/rings.h"

#include <string.h>

enum {
	LEAST_RING_SIZE = 32 << 10,
	MOST_RING_SIZE = 256 << 20, /* the verifier allows no larger offset */
	USUAL_RING_SIZE = 8 << 20,
	MOST_USUAL_SIZE = 256 << 20,
	RELEASE_STEP = 16 << 10, /* each release takes a cache line from the writer */
};

struct reader {
	struct ring *ring;
	unsigned cpu;
	uint64_t tail, released, head;
	uint64_t time; /* of the record that is next, or else of the last one */
};

struct kernel_rings {
	struct kernel_object *object;
	uint32_t size, stride;
	double load;
	uint64_t reached;
	size_t count;
	struct reader *readers;
	struct reader **queue; /* a binary heap of those that have a record, by its time */
};

struct kernel_rings *kernel_rings_new(struct kernel_object *object, uint64_t size)
{
	struct kernel_rings *rings = g_new0(struct kernel_rings, 1);
	size_t count = kernel_cpus();
	uint64_t share = size ? size / count : MIN(USUAL_RING_SIZE, MOST_USUAL_SIZE / count);

	rings->object = object;
	rings->size = 1 << (g_bit_storage(CLAMP(share, LEAST_RING_SIZE, MOST_RING_SIZE)) - 1);
	rings->stride = sizeof(struct ring) + rings->size + MAX_RECORD_SIZE;
	rings->count = count;
	rings->readers = g_new0(struct reader, count);
	rings->queue = g_new(struct reader *, count);
	kernel_object_set(object, ".rodata.ring", bytes_of(&rings->size, sizeof(rings->size)));
	kernel_object_resize(object, "rings", count, rings->stride);
	return rings;
}

void kernel_rings_free(struct kernel_rings *rings)
{
	g_free(rings->readers);
	g_free(rings->queue);
	g_free(rings);
}

bool kernel_rings_start(struct kernel_rings *rings, GError **error)
{
	char *memory = kernel_object_memory(rings->object, "rings", error);

	for (size_t cpu = 0; memory && cpu < rings->count; cpu++)
		rings->readers[cpu] = (struct reader){
			.ring = (struct ring *)(memory + cpu * rings->stride),
			.cpu = cpu,
		};
	return memory && kernel_object_attach(rings->object, "tell_thread_gone", error);
}

static struct kernel_record *next_record(const struct kernel_rings *rings,
                                         const struct reader *reader)
{
	return (struct kernel_record *)&reader->ring->data[reader->tail & (rings->size - 1)];
}

/* Whether a record is ready. One that is not whole may be as early as the last, so it stops all. */
static bool look_ahead(const struct kernel_rings *rings, struct reader *reader, uint64_t *until)
{
	const struct kernel_record *record = next_record(rings, reader);

	if (reader->tail == reader->head)
		return false;
	/* Acquire, pairs with the release (B) in bpf/ring.h. */
	if (!__atomic_load_n(&record->seal, __ATOMIC_ACQUIRE)) {
		*until = MIN(*until, reader->time);
		return false;
	}
	reader->time = record->time;
	return true;
}

static void sift_down(struct reader **queue, size_t count, size_t at)
{
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		struct reader *parent = queue[at];

		child += child + 1 < count && queue[child + 1]->time < queue[child]->time;
		if (parent->time <= queue[child]->time)
			return;
		queue[at] = queue[child];
		queue[child] = parent;
	}
}

static void wipe(struct kernel_record *record)
{
	if (record->size == sizeof(struct kernel_call_record))
		*(struct kernel_call_record *)record = (struct kernel_call_record){ 0 };
	else
		memset(record, 0, record->size);
}

/* Release (A), pairs with the look at the tail in bpf/ring.h. */
static void release(struct reader *reader)
{
	reader->released = reader->tail;
	__atomic_store_n(&reader->ring->tail, reader->tail, __ATOMIC_RELEASE);
}

uint64_t kernel_rings_take(struct kernel_rings *rings, uint64_t until, kernel_record_taker *take,
                           void *data)
{
	struct reader **queue = rings->queue;
	size_t waiting = 0;

	rings->load = 0;
	for (struct reader *it = rings->readers; it < rings->readers + rings->count; it++) {
		it->head = __atomic_load_n(&it->ring->head, __ATOMIC_ACQUIRE);
		rings->load = MAX(rings->load, (double)(it->head - it->tail) / rings->size);
		if (look_ahead(rings, it, &until))
			queue[waiting++] = it;
	}
	for (size_t at = waiting / 2; at-- > 0;)
		sift_down(queue, waiting, at);
	while (waiting && queue[0]->time <= until) {
		struct reader *first = queue[0];
		struct kernel_record *record = next_record(rings, first);

		take(record, first->cpu, data);
		first->tail += record->size;
		wipe(record);
		if (first->tail - first->released >= RELEASE_STEP)
			release(first);
		if (!look_ahead(rings, first, &until))
			queue[0] = queue[--waiting];
		sift_down(queue, waiting, 0);
	}
	for (size_t cpu = 0; cpu < rings->count; cpu++)
		release(&rings->readers[cpu]);
	return rings->reached = MAX(rings->reached, until);
}

uint64_t kernel_rings_lost(const struct kernel_rings *rings)
{
	uint64_t lost = 0;

	for (size_t cpu = 0; cpu < rings->count; cpu++)
		lost += __atomic_load_n(&rings->readers[cpu].ring->lost, __ATOMIC_RELAXED);
	return lost;
}

double kernel_rings_load(const struct kernel_rings *rings)
{
	return rings->load;
}

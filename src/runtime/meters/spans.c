#include "runtime/meters/spans.h"

#include "base/hash.h"
#include "runtime/meters/meters.h"
#include "runtime/taps.h"

enum {
	KEY_BUCKET_BITS = 14,
	KEY_WAYS = 16,
};

/* A start that waits for the end with its key: the key is the count, and the time, or 0, the sum.
 */
static struct slot_total *bucket_for(struct meter *meter, uint64_t key)
{
	struct slot_total *table = map_sparse_once(
		&meter->keyed_starts, KEY_WAYS * sizeof(*table) << KEY_BUCKET_BITS, false);
	/* Neighbouring keys share a bucket, so that a counter's are mostly in the cache. */
	uint64_t hash = key / 4 * HASH_MULTIPLIER;

	return table ? table + (hash >> (64 - KEY_BUCKET_BITS)) * KEY_WAYS : NULL;
}

/* The key's own entry, or else a free one, or else the oldest, whose start then has no end. */
static struct slot_total *entry_for(struct slot_total *bucket, uint64_t key,
                                    struct slot_total *seen)
{
	struct slot_total *chosen = NULL;

	for (volatile struct slot_total *entry = bucket; entry < bucket + KEY_WAYS; entry++) {
		struct slot_total now = { entry->count, entry->sum };
		bool is_own = now.sum && now.count == key;

		if (is_own || !chosen || now.sum < seen->sum) {
			chosen = (struct slot_total *)entry;
			*seen = now;
		}
		if (is_own)
			break;
	}
	return chosen;
}

static void put_start(struct slot_total *bucket, uint64_t key, uint64_t time)
{
	struct slot_total seen = { 0 };

	while (!arch_replace_pair(entry_for(bucket, key, &seen), &seen,
	                          (struct slot_total){ key, time }))
		continue;
}

static uint64_t take_start(struct slot_total *bucket, uint64_t key)
{
	for (;;) {
		struct slot_total seen = { 0 }, *entry = entry_for(bucket, key, &seen);

		if (!seen.sum || seen.count != key)
			return 0;
		if (arch_replace_pair(entry, &seen, (struct slot_total){ 0 }))
			return seen.sum;
	}
}

/* Times are taken by exchange, so that a signal handler cannot use the same one. */
static void start_span(const struct timekeeper *thread, const struct step *step, struct mark *mark,
                       uint64_t key)
{
	struct slot_total *bucket = step->key ? bucket_for(step->meter, key) : NULL;

	/* A write, so that any page fault comes before the clock is read. */
	if (bucket)
		arch_replace_pair(bucket, &(struct slot_total){ 0 }, (struct slot_total){ 0 });

	uint64_t now = count_start(step, thread->cpus, atomic_exchange(&mark->last_end, 0));
	if (bucket)
		put_start(bucket, key, now);
	else if (!step->key)
		atomic_store_explicit(&mark->start, now, memory_order_relaxed);
}

static void sample_field(const struct timekeeper *thread, const struct step *step,
                         struct fields fields)
{
	uint64_t value = fields.values[step->value - 1];

	if (fields.types[step->value - 1] == PWIRE_TYPE_SIGNED && (int64_t)value < 0)
		session_count(MISHAP_NEGATIVE_VALUE, 1);
	else
		meter_sample(step->meter, thread->cpus, value);
}

static void end_span(const struct timekeeper *thread, const struct step *step, struct mark *mark,
                     uint64_t key, struct fields fields)
{
	struct slot_total *bucket = step->key ? bucket_for(step->meter, key) : NULL;
	uint64_t start = bucket ? take_start(bucket, key) : atomic_exchange(&mark->start, 0);

	if (!start || start < bulletin->terms.on_since)
		return;

	uint64_t now = clock_exact();
	atomic_store_explicit(&mark->last_end, now, memory_order_relaxed);
	if (step->value)
		sample_field(thread, step, fields);
	else
		meter_sample(step->meter, thread->cpus, ticks_to_ns(ticks_between(start, now)));
}

/* A string goes by its FNV-1a hash. */
static uint64_t key_of(unsigned type, uint64_t value)
{
	if (!type_has_data(type))
		return value;

	struct pwire_bytes bytes = taps_data_of(type, value);
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (size_t i = 0; bytes.data && i < bytes.size; i++)
		hash = (hash ^ ((const uint8_t *)bytes.data)[i]) * UINT64_C(0x100000001b3);
	return hash;
}

void span_step(const struct timekeeper *thread, const struct step *step, struct fields fields)
{
	struct mark forgotten = { 0 };
	struct mark *mark = thread->marks ? &thread->marks[step->mark] : &forgotten;
	uint64_t key =
		step->key ? key_of(fields.types[step->key - 1], fields.values[step->key - 1]) : 0;

	if (step->kind == MEASURE_VALUE)
		sample_field(thread, step, fields);
	else if (step->kind == MEASURE_START)
		start_span(thread, step, mark, key);
	else
		end_span(thread, step, mark, key, fields);
}

void meters_fire(uint32_t event, const uint8_t *types, const uint64_t *values)
{
	struct timekeeper spare, *thread = timekeeper_of_caller(&spare);
	const struct binding *binding = binding_for(FIRST_TRACEPOINT_SOURCE + event);

	if (!thread || !binding)
		return;
	for (const struct step *step = binding->steps; step < binding->end; step++)
		span_step(thread, step, (struct fields){ types, values });
}

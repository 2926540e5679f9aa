#include "runtime/meters/spans.h"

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
	uint64_t hash = key / 4 * UINT64_C(0x9e3779b97f4a7c15);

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
	struct slot_total seen;

	while (!arch_replace_pair(entry_for(bucket, key, &seen), &seen,
	                          (struct slot_total){ key, time }))
		continue;
}

static uint64_t take_start(struct slot_total *bucket, uint64_t key)
{
	for (;;) {
		struct slot_total seen, *entry = entry_for(bucket, key, &seen);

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
	struct slot_total *bucket = step->field ? bucket_for(step->meter, key) : NULL;

	/* A write, so that any page fault comes before the clock is read. */
	if (bucket)
		arch_replace_pair(bucket, &(struct slot_total){ 0 }, (struct slot_total){ 0 });
	meter_add(step->meter, thread->cpus, PAIR_STARTS, 0);

	uint64_t now = close_gap(step->gaps, thread->cpus, atomic_exchange(&mark->last_end, 0));
	if (bucket)
		put_start(bucket, key, now);
	else if (!step->field)
		atomic_store_explicit(&mark->start, now, memory_order_relaxed);
}

static void end_span(const struct timekeeper *thread, const struct step *step, struct mark *mark,
                     uint64_t key)
{
	struct slot_total *bucket = step->field ? bucket_for(step->meter, key) : NULL;
	uint64_t start = bucket ? take_start(bucket, key) : atomic_exchange(&mark->start, 0);

	if (!start)
		return;

	uint64_t now = ticks_now();
	atomic_store_explicit(&mark->last_end, now, memory_order_relaxed);
	meter_sample(step->meter, thread->cpus, ticks_to_ns(ticks_between(start, now)));
}

void span_step(const struct timekeeper *thread, const struct step *step, uint64_t field)
{
	struct mark forgotten = { 0 };
	struct mark *mark = thread->marks ? &thread->marks[step->meter->number] : &forgotten;

	if (step->kind == RULE_VALUE)
		meter_sample(step->meter, thread->cpus, field);
	else if (step->kind == RULE_START)
		start_span(thread, step, mark, field);
	else
		end_span(thread, step, mark, field);
}

#include "record/calls/busiest.h"

#include "base/compare.h"
#include "base/lock.h"

enum {
	STRIDE = 1021, /* prime, so as not to keep step with a loop */
	MIN_SAMPLES = 100,
	MIN_PERCENT = 5,
	/* Longer gaps say more about the scheduler, or about the tick clock, than about the
	 * function. */
	MAX_GAP_TICKS = 4096,
};

struct tally {
	uint32_t function;
	uint64_t samples, ticks;
};

struct busiest {
	GMutex lock;
	GArray *tallies; /* by function */
	uint64_t samples;
	size_t skip; /* events to pass over before the next sample */
};

struct busiest *busiest_new(void)
{
	struct busiest *busiest = g_new0(struct busiest, 1);

	busiest->tallies = g_array_new(false, true, sizeof(struct tally));
	return busiest;
}

void busiest_free(struct busiest *busiest)
{
	g_array_unref(busiest->tallies);
	g_free(busiest);
}

void busiest_sample(struct busiest *busiest, struct catalog *catalog, const struct event *events,
                    size_t count)
{
	LOCKED(&busiest->lock);
	size_t i = busiest->skip;

	for (; i + 1 < count; i += STRIDE) {
		uint64_t word = events[i].word;
		bool is_entry = event_kind(word) != EVENT_EXIT && event_kind(word) < EVENT_NOTICE;
		const struct site *site = is_entry ? catalog_site(catalog, word) : NULL;

		if (!site)
			continue;
		if (site->function >= busiest->tallies->len)
			g_array_set_size(busiest->tallies, site->function + 1);

		struct tally *tally =
			&g_array_index(busiest->tallies, struct tally, site->function);
		tally->function = site->function;
		tally->samples++;
		tally->ticks += MIN(events[i + 1].time - events[i].time, MAX_GAP_TICKS);
		busiest->samples++;
	}
	busiest->skip = i > count ? i - count : 0;
}

static int by_most_samples(const void *left, const void *right)
{
	const struct tally *a = left, *b = right;

	return COMPARE(b->samples, a->samples);
}

struct tiny_functions busiest_tiny_functions(struct busiest *busiest, uint64_t tiny_ticks)
{
	g_autoptr(GArray) tallies = g_array_copy(busiest->tallies);
	struct tiny_functions tiny = { 0 };

	if (busiest->samples < MIN_SAMPLES)
		return tiny;
	g_array_sort(tallies, by_most_samples);
	for (size_t i = 0; i < tallies->len && tiny.count < MAX_BUSIEST; i++) {
		const struct tally *tally = &g_array_index(tallies, struct tally, i);

		if (tally->samples * 100 < busiest->samples * MIN_PERCENT)
			break;
		if (tally->ticks / tally->samples > tiny_ticks)
			continue;
		tiny.ids[tiny.count++] = tally->function;
		tiny.share += (double)tally->samples / busiest->samples;
	}
	return tiny.share > 0.5 ? tiny : (struct tiny_functions){ 0 };
}

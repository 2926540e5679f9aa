#include "aggregate/reading.h"

#include "base/compare.h"

/* More than a CPU can count in years, and small enough for any number of them to be added. */
#define MAX_COUNT (UINT64_C(1) << 56)

struct reading *reading_new(const struct series *series)
{
	struct reading *reading = g_new(struct reading, 1);

	*reading = (struct reading){
		.series = series,
		.bins = g_array_new(false, false, sizeof(struct bin)),
		.histogram = histogram_empty(series->bits),
	};
	return reading;
}

void reading_free(struct reading *reading)
{
	g_array_unref(reading->bins);
	histogram_clear(&reading->histogram);
	g_free(reading);
}

static int compare_bins(const void *left, const void *right)
{
	const struct bin *a = left, *b = right;

	return COMPARE(a->slot, b->slot) ?: COMPARE(a->cpu, b->cpu);
}

/* Takes the bins of single CPUs, in any order, some perhaps negated, and works out the rest. */
static void sum_up(struct reading *reading)
{
	g_autoptr(GArray) parts = reading->bins;
	struct bin on_cpu = { 0 }, all = { .cpu = ALL_CPUS };

	g_array_sort(parts, compare_bins);
	reading->bins = g_array_new(false, false, sizeof(struct bin));
	for (guint i = 0; i < parts->len; i++) {
		const struct bin *part = &g_array_index(parts, struct bin, i);
		bool is_last = i + 1 == parts->len;

		on_cpu.slot = all.slot = part->slot;
		on_cpu.cpu = part->cpu;
		add_values(&on_cpu.values, part->values);
		if (!is_last && compare_bins(part, part + 1) == 0)
			continue;
		if ((int64_t)on_cpu.values.count > 0) {
			g_array_append_val(reading->bins, on_cpu);
			add_values(&all.values, on_cpu.values);
		}
		on_cpu.values = (struct wide_slot){ 0 };
		if (!all.values.count || (!is_last && part[1].slot == part->slot))
			continue;
		g_array_append_val(reading->bins, all);
		add_values(&reading->total, all.values);
		histogram_add_slot(&reading->histogram, bin_average(&all, reading),
		                   (struct slot_total){ all.values.count, all.values.sum });
		all.values = (struct wide_slot){ 0 };
	}
	reading->max = reading->histogram.max = MAX(reading->max, reading->histogram.max);
}

struct reading *reading_complete(struct reading *reading)
{
	sum_up(reading);
	reading->unended = reading->starts - MIN(reading->starts, reading->total.count);
	return reading;
}

static bool is_possible(struct wide_slot values, unsigned slot, unsigned bits, uint32_t place)
{
	unsigned __int128 count = values.count;

	return count < MAX_COUNT && values.sum <= count * slot_ceiling(slot, bits) &&
	       (values.sum >= count * slot_floor(slot, bits) || place & ROW_LOCKED);
}

/* Pages beyond the maximum are left alone, since reading one would make it take memory. */
static bool take_row(struct reading *reading, const struct row *row, uint32_t place)
{
	unsigned bits = reading->series->bits;
	uint64_t max = row->max;

	for (unsigned slot = 0; slot <= slot_of(max, bits); slot++) {
		struct bin bin = { slot, place & ~ROW_LOCKED,
			           row_read(row, bits, place, PAIR_FIRST_SLOT + slot) };

		if (!bin.values.count)
			continue;
		if (!is_possible(bin.values, slot, bits, place))
			return false;
		g_array_append_val(reading->bins, bin);
	}
	reading->max = MAX(reading->max, max);
	reading->starts += row_read(row, bits, place, PAIR_STARTS).count;
	reading->outermost_ns += row_read(row, bits, place, PAIR_OUTERMOST).sum;
	reading->self_ns += row_read(row, bits, place, PAIR_SELF).sum;
	return true;
}

struct reading *reading_take(const struct series *series, struct memory *memory)
{
	AUTO(reading) reading = reading_new(series);
	uint32_t cpus = memory->bulletin->terms.cpu_count;
	uint32_t name = memory->shared->first_rows[series->id];

	for (uint32_t rows = 0; name; rows++) {
		const char *chunk = (const char *)memory_chunk(memory, row_chunk(name));

		if (!chunk || rows == 2 * cpus)
			return NULL;

		const struct row *row = (const struct row *)(chunk + row_offset(name));
		uint32_t place = *(const volatile uint32_t *)&row->place;

		if ((place & ~ROW_LOCKED) >= cpus ||
		    row_offset(name) + row_size(series->bits, place) > CHUNK_SIZE ||
		    !take_row(reading, row, place))
			return NULL;
		name = row->next;
	}
	return reading_complete(g_steal_pointer(&reading));
}

struct reading *reading_of_histogram(const struct series *series, const struct histogram *histogram)
{
	struct reading *reading = reading_new(series);

	for (unsigned slot = 0; histogram->rows && slot <= slot_of(histogram->max, series->bits);
	     slot++) {
		struct slot_total total = histogram_slot(histogram, slot);
		struct bin bin = { slot, 0, { total.count, total.sum } };

		if (total.count)
			g_array_append_val(reading->bins, bin);
	}
	reading->max = histogram->max;
	return reading_complete(reading);
}

static void add_bins(struct reading *to, const struct reading *from, uint32_t cpu, int sign)
{
	FOR_EACH_BIN(bin, from) {
		struct bin part = { bin->slot,
			            bin->cpu,
			            { bin->values.count * sign, bin->values.sum * sign } };

		if (bin->cpu != ALL_CPUS && (cpu == ALL_CPUS || cpu == bin->cpu))
			g_array_append_val(to->bins, part);
	}
}

struct reading *reading_since(const struct reading *later, const struct reading *earlier)
{
	struct reading *reading = reading_new(later->series);
	const struct reading *base = earlier ?: reading;

	reading->max = later->max > base->max ? later->max : 0;
	reading->starts = later->starts - base->starts;
	reading->unended = later->unended;
	reading->resets = later->resets;
	reading->outermost_ns = later->outermost_ns - base->outermost_ns;
	reading->self_ns = later->self_ns - base->self_ns;
	reading->counted_ns = later->counted_ns - base->counted_ns;
	add_bins(reading, later, ALL_CPUS, 1);
	if (earlier)
		add_bins(reading, earlier, ALL_CPUS, -1);
	sum_up(reading);
	return reading;
}

struct reading *reading_on_cpu(const struct reading *whole, uint32_t cpu)
{
	struct reading *reading = reading_new(whole->series);

	add_bins(reading, whole, cpu, 1);
	sum_up(reading);
	return reading;
}

static int compare_cpus(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

GArray *reading_cpus(const struct reading *reading)
{
	GArray *cpus = g_array_new(false, false, sizeof(uint32_t));

	FOR_EACH_BIN(bin, reading) {
		if (bin->cpu == ALL_CPUS ||
		    g_array_binary_search(cpus, &bin->cpu, compare_cpus, NULL))
			continue;
		g_array_append_vals(cpus, &bin->cpu, 1);
		g_array_sort(cpus, compare_cpus);
	}
	return cpus;
}

#include "aggregate/kernel/cells.h"

uint32_t cells_add_histogram(struct cells *cells)
{
	uint32_t size = whole_lines((cells->cpus + LINKS_PER_CELL - 1) / LINKS_PER_CELL);

	if (cells->state->cells_used + size >= cells->count)
		return 0;

	uint32_t first = __atomic_fetch_add(&cells->state->cells_used, size, __ATOMIC_RELAXED);

	return first + size < cells->count ? first : 0;
}

static uint32_t link_at(const struct cells *cells, uint32_t first, uint32_t index)
{
	return cells->all[first + index / LINKS_PER_CELL].links[index % LINKS_PER_CELL];
}

bool cells_are_used(const struct series *series)
{
	for (uint32_t cpu = 0; cpu < series->cells->cpus; cpu++)
		if (link_at(series->cells, series->first_cell, cpu))
			return true;
	return false;
}

/* A sample is added to the sum before it is counted, so the sum may be a moment ahead. */
static struct wide_slot read_slot(const volatile union cell *cell, unsigned slot, unsigned bits)
{
	struct wide_slot values = { .count = cell->total.count };

	values.sum = cell->total.sum;
	if (slot_floor(slot, bits) >> NARROW_BITS)
		values.sum += (unsigned __int128)cell[1 << bits].total.sum << NARROW_BITS;
	values.sum = MIN(values.sum, (unsigned __int128)values.count * slot_ceiling(slot, bits));
	return values;
}

static void read_row(struct reading *reading, uint32_t row, uint32_t cpu)
{
	const struct cells *cells = reading->series->cells;
	unsigned bits = reading->series->bits;

	for (unsigned slot = 0; slot < slot_count(bits); slot += 1 << bits) {
		uint32_t first = link_at(cells, row + ROW_LINKS, slot >> bits);

		for (unsigned i = 0; first && i < 1U << bits; i++) {
			struct bin bin = { slot + i, cpu,
				           read_slot(&cells->all[first + i], slot + i, bits) };

			if (bin.values.count)
				g_array_append_val(reading->bins, bin);
		}
	}

	uint64_t max = cells->all[row + ROW_STARTS].max;

	reading->max = MAX(reading->max, max);
	reading->starts += cells->all[row + ROW_STARTS].starts;
	reading->outermost_ns += cells->all[row + ROW_TIMES].outermost_ns;
	reading->self_ns += cells->all[row + ROW_TIMES].self_ns;
}

struct reading *cells_read(const struct series *series)
{
	struct reading *reading = reading_new(series);

	for (uint32_t cpu = 0; cpu < series->cells->cpus; cpu++) {
		uint32_t row = link_at(series->cells, series->first_cell, cpu);

		if (row)
			read_row(reading, row, cpu);
	}
	return reading_complete(reading);
}

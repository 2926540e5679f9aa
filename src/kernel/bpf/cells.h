/* cells.h: adds values to histograms, from any context and without a lock. See meters.h. */
#pragma once

#include "kernel/bpf/meters.h"
#include "kernel/bpf/types.h"

struct meter_state meter_state SEC(".data.meters");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, uint32_t);
	__type(value, union cell);
} cells SEC(".maps");

enum {
	RAISE_TRIES = 4,
};

INLINE void add_to(uint64_t *sum, uint64_t value)
{
	__sync_fetch_and_add(sum, value);
}

INLINE union cell *cell_at(uint32_t index)
{
	return bpf_map_lookup_elem(&cells, &index);
}

/* Where link `index` of those from cell `first` on leads: to `size` cells. 0 if none are left. */
INLINE uint32_t follow(uint32_t first, uint32_t index, uint32_t size)
{
	union cell *cell = cell_at(first + index / LINKS_PER_CELL);

	if (!cell)
		return 0;

	uint32_t *link = &cell->links[index % LINKS_PER_CELL], known = ONCE(*link);

	if (known || !cell_at(ONCE(meter_state.cells_used) + size))
		return known;

	uint32_t fresh = __sync_fetch_and_add(&meter_state.cells_used, whole_lines(size));

	return cell_at(fresh + size) ? __sync_val_compare_and_swap(link, 0, fresh) ?: fresh : 0;
}

INLINE uint32_t own_row(uint32_t histogram)
{
	return follow(histogram, bpf_get_smp_processor_id(), ROW_CELLS);
}

/* Only an interrupt or another task on this CPU can get in between. */
INLINE void raise_max(union cell *cell, uint64_t value)
{
	for (int try = 0; try < RAISE_TRIES; try++) {
		uint64_t seen = ONCE(cell->max);

		if (seen >= value || __sync_val_compare_and_swap(&cell->max, seen, value) == seen)
			return;
	}
}

/* It is global so that the kernel verifies it once. Returns the row, or 0. */
__attribute__((noinline)) uint32_t add_sample(uint32_t histogram, uint32_t bits, uint64_t value)
{
	uint32_t slot = slot_of(value, bits), width = 1 << bits, row = own_row(histogram);
	uint64_t upper = value >> NARROW_BITS;
	uint32_t first = row ? follow(row + ROW_LINKS, slot >> bits, upper ? 2 * width : width) : 0;
	union cell *head = cell_at(row + ROW_STARTS), *cell = cell_at(first + (slot & (width - 1)));

	if (!first || !head || !cell) {
		add_to(&meter_state.without_cells, 1);
		return 0;
	}

	union cell *wide = upper ? cell_at(first + width + (slot & (width - 1))) : NULL;

	raise_max(head, value);
	if (wide)
		add_to(&wide->total.sum, upper);
	add_to(&cell->total.sum, (uint32_t)value);
	add_to(&cell->total.count, 1);
	return row;
}

INLINE void count_start(uint32_t histogram)
{
	uint32_t row = own_row(histogram);
	union cell *cell = cell_at(row + ROW_STARTS);

	if (row && cell)
		add_to(&cell->starts, 1);
}

/* cells.h: reads histograms out of the memory that the kernel fills. See kernel/bpf/meters.h. */
#pragma once

#include "aggregate/reading.h"
#include "kernel/bpf/meters.h"

struct cells {
	const volatile union cell *all;
	struct meter_state *state;
	uint32_t count, cpus;
};

/* The first cell of a new histogram; 0 if there is no room. */
uint32_t cells_add_histogram(struct cells *cells);

/* These two take a series that has `cells`. */
bool cells_are_used(const struct series *series);
struct reading *cells_read(const struct series *series);

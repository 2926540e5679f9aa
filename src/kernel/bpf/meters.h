/* meters.h: what the programs of `hist --kernel` and the command share. Both compile this. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/slots.h"

/*
 * Histograms lie in one array of cells, which is handed out from its start and never taken back.
 * A histogram is a link for each CPU, to a row. A row has a link for each power of two, to the
 * slots of that. A link is 0 until a value needs it, so memory follows what is used.
 */
union cell {
	struct slot_total total;
	struct {
		uint64_t starts, max;
	};
	struct {
		uint64_t outermost_ns, self_ns;
	};
	uint32_t links[4];
};

enum {
	LINKS_PER_CELL = 4,
	CELLS_PER_LINE = 4, /* what is handed out starts a cache line, so CPUs share none */
	POWERS = 65,

	ROW_STARTS = 0,
	ROW_TIMES,
	ROW_LINKS,
	ROW_CELLS = ROW_LINKS + (POWERS + LINKS_PER_CELL - 1) / LINKS_PER_CELL,

	/* Slots of larger values are followed by as many more, which sum their upper halves. */
	NARROW_BITS = 32,

	MARK_WAYS = 16,
};

static inline uint32_t whole_lines(uint32_t cells)
{
	return (cells + CELLS_PER_LINE - 1) / CELLS_PER_LINE * CELLS_PER_LINE;
}

/* The map .data.meters */
struct meter_state {
	uint32_t cells_used;
	uint32_t mark_buckets; /* a power of two */
	uint64_t on_since;     /* what began earlier may have had unseen ends */
	uint64_t without_cells, without_mark, negative; /* samples that were left out */
};

enum meter_step {
	STEP_END = 1, /* with the next, it ends a span and starts another */
	STEP_START = 2,
	STEP_VALUE = 4,
	STEP_CALL = 8,
};

/* Where a tracepoint's record has a field. */
struct meter_field {
	uint16_t offset;
	uint8_t size; /* 0 for no field */
	bool is_signed : 1, is_text : 1, is_located : 1, is_relative : 1;
};

/* What a hook does. Its cookie is the index of this. */
struct meter_rule {
	uint32_t histogram; /* its first cell */
	uint32_t gaps;      /* likewise; a call without one gets outermost_ns and self_ns */
	uint8_t steps;      /* 0 once it is removed */
	uint8_t bits;
	struct meter_field start_key, end_key, value;
};

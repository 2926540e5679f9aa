#include "trace/steps.h"

#include <glib.h>

/* ns a tick, with 64 bits on each side of the point. */
struct rate {
	uint64_t whole, fraction;
};

/* Rounded up, so that the last tick falls on end_ns. */
static struct rate rate_of(const struct block_header *header)
{
	uint64_t span = header->end_ns - header->start_ns, ticks = MAX(header->ticks, 1);

	return (struct rate){
		.whole = span / ticks,
		.fraction = (((unsigned __int128)(span % ticks) << 64) + ticks - 1) / ticks,
	};
}

bool convert_deltas(struct block *block)
{
	const struct rate rate = rate_of(&block->header);
	const uint8_t *deltas = block->columns[COLUMN_DELTAS].at;
	const size_t count = block->header.events;
	struct bytes long_deltas = block->columns[COLUMN_LONG_DELTAS];
	uint16_t *steps = block->steps = g_new(uint16_t, count + 1);
	uint64_t ticks = 0, ns = 0;

	block->long_steps = g_array_new(false, false, sizeof(uint64_t));
	for (size_t i = 0; i < count; i++) {
		uint64_t delta = deltas[i];

		if (G_UNLIKELY(delta == DELTA_LONG)) {
			delta = take_varint(&long_deltas);
			if (delta > block->header.ticks || ticks > block->header.ticks)
				return false; /* before the sum can wrap */
		}
		ticks += delta;

		uint64_t step = ticks * rate.whole +
		                (uint64_t)((unsigned __int128)ticks * rate.fraction >> 64) - ns;

		ns += step;
		steps[i] = step;
		if (G_UNLIKELY(step >= STEP_LONG)) {
			steps[i] = STEP_LONG;
			g_array_append_vals(block->long_steps, &(uint64_t){ step }, 1);
		}
	}
	block->size += count * sizeof(*steps) + block->long_steps->len * sizeof(uint64_t);
	return ticks == block->header.ticks && !long_deltas.overrun && !bytes_left(&long_deltas);
}

/*
 * encoder.h: gathers one block's events into columns. One thread uses an encoder at a time.
 * A caller that needs speed may work on a copy of the pens, and put it back.
 */
#pragma once

#include <string.h>

#include "events/coding.h"
#include "trace/writer.h"

enum {
	FIELDS_PER_BLOCK = 1 << 20 /* bytes */
};

struct pens {
	uint8_t *ops; /* an op's delta lies BLOCK_MAX_EVENTS further on */
	uint8_t *far_sites, *long_deltas;
};

struct encoder {
	struct pens pens, start;
	GByteArray *operands, *stack;
	struct heap_encoder *heap; /* NULL until there is a heap event */
	uint64_t calls;

	uint8_t *fields, *field_pen; /* with room for one more event until it is full */
	struct recent_values recent;
	uint64_t fired, lost;
};

/* Encoders are large and kept for reuse: hold one only while there is work for it. */
struct encoder *encoder_take(void);

/* Writes the block, for which the caller supplies thread, sequence, flags and times. Gives up the
 * encoder. */
void encoder_finish(struct encoder *encoder, struct trace_writer *writer,
                    struct block_header header);

static inline size_t encoder_events(const struct encoder *encoder)
{
	return encoder->pens.ops - encoder->start.ops;
}

/* An entry counts for its return too. */
static inline uint64_t encoder_probes(const struct encoder *encoder)
{
	return 2 * encoder->calls + encoder->fired;
}

static inline size_t encoder_room(const struct encoder *encoder)
{
	return BLOCK_MAX_EVENTS - encoder_events(encoder);
}

static inline bool encoder_is_full(const struct encoder *encoder)
{
	return encoder_room(encoder) == 0 || encoder->operands->len > BLOCK_MAX_SIZE / 16 ||
	       encoder->field_pen - encoder->fields > FIELDS_PER_BLOCK;
}

/* From the low bits up: an op (8), how many bytes go into COLUMN_FAR_SITES (8), and those (16). */
static inline uint32_t entry_code(uint32_t site)
{
	if (site < NEAR_SITES)
		return OP_ENTER + site;
	return (OP_ENTER_FAR + (site >> 16)) | sizeof(uint16_t) << 8 | site << 16;
}

/* `code` is an entry_code() or any other op. No branch depends on it. */
static inline void pens_put(struct pens *pens, uint32_t code, uint64_t delta)
{
	uint16_t far = code >> 16;

	memcpy(pens->far_sites, &far, sizeof(far));
	pens->far_sites += (uint8_t)(code >> 8);
	if (__builtin_expect(delta >= DELTA_LONG, 0)) {
		pens->long_deltas = put_varint(pens->long_deltas, delta);
		delta = DELTA_LONG;
	}
	pens->ops[BLOCK_MAX_EVENTS] = delta;
	*pens->ops++ = code;
}

#include "trace/encoder.h"

#include "base/lock.h"
#include "trace/heap/encode.h"

enum {
	SPARE_ENCODERS = 64
};

static GMutex spares_lock;
static GQueue spares;

static struct encoder *encoder_new(void)
{
	struct encoder *encoder = g_new0(struct encoder, 1);
	uint8_t *memory = g_malloc(BLOCK_MAX_EVENTS * (1 + 1 + sizeof(uint16_t) + VARINT_MAX));

	encoder->start = encoder->pens = (struct pens){
		.ops = memory,
		.far_sites = memory + 2 * BLOCK_MAX_EVENTS,
		.long_deltas = memory + (2 + sizeof(uint16_t)) * BLOCK_MAX_EVENTS,
	};
	encoder->operands = g_byte_array_new();
	encoder->stack = g_byte_array_new();
	encoder->fields = encoder->field_pen = g_malloc(FIELDS_PER_BLOCK + MAX_CODED_SIZE);
	return encoder;
}

struct encoder *encoder_take(void)
{
	LOCKED(&spares_lock);

	return g_queue_pop_head(&spares) ?: encoder_new();
}

static void give_back(struct encoder *encoder)
{
	LOCKED(&spares_lock);

	if (spares.length >= SPARE_ENCODERS) {
		g_byte_array_unref(encoder->operands);
		g_byte_array_unref(encoder->stack);
		g_free(encoder->start.ops);
		g_free(encoder->fields);
		g_free(encoder->heap);
		g_free(encoder);
		return;
	}
	encoder->pens = encoder->start;
	encoder->calls = 0;
	encoder->field_pen = encoder->fields;
	encoder->recent = (struct recent_values){ 0 };
	encoder->fired = encoder->lost = 0;
	g_byte_array_set_size(encoder->operands, 0);
	g_byte_array_set_size(encoder->stack, 0);
	g_queue_push_head(&spares, encoder);
}

void encoder_finish(struct encoder *encoder, struct trace_writer *writer,
                    struct block_header header)
{
	const struct pens *start = &encoder->start, *end = &encoder->pens;
	struct bytes columns[COLUMN_COUNT] = {
		[COLUMN_OPS] = { .at = start->ops, .end = end->ops },
		[COLUMN_FAR_SITES] = { .at = start->far_sites, .end = end->far_sites },
		[COLUMN_DELTAS] = bytes_of(start->ops + BLOCK_MAX_EVENTS, encoder_events(encoder)),
		[COLUMN_LONG_DELTAS] = { .at = start->long_deltas, .end = end->long_deltas },
		[COLUMN_OPERANDS] = bytes_of(encoder->operands->data, encoder->operands->len),
		[COLUMN_FIELDS] = { .at = encoder->fields, .end = encoder->field_pen },
		[COLUMN_STACK] = bytes_of(encoder->stack->data, encoder->stack->len),
	};

	if (encoder->heap)
		heap_encoder_finish(encoder->heap, columns);
	header.events = encoder_events(encoder);
	trace_write_events(writer, header, columns,
	                   (struct block_counts){ encoder->calls, encoder->fired, encoder->lost });
	give_back(encoder);
}

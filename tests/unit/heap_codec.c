#include "trace/heap/decode.h"
#include "trace/heap/encode.h"

#include "runner.h"

enum {
	EVENTS = 20000
};

/* Of any length, so that every size of varint comes up. */
static uint64_t random_number(GRand *random, int most_bits)
{
	uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);

	return bits >> (64 - g_rand_int_range(random, 1, most_bits + 1));
}

static struct heap_event random_event(GRand *random)
{
	struct heap_event event = {
		.op = g_rand_int_range(random, 0, HEAP_OPS),
		.family = g_rand_int_range(random, 0, HEAP_FAMILIES),
		.cpu = random_number(random, 3),
		.stack = random_number(random, 10),
		.block.address = random_number(random, 64),
		.block.requested = random_number(random, 47),
		.block.alignment = random_number(random, 4),
	};

	if (heap_family_is_kernel(event.family)) {
		event.op %= HEAP_FREE + 1;
		event.gfp = event.op == HEAP_ALLOCATE ? random_number(random, 8) : 0;
		event.node = random_number(random, 16);
	}
	if (event.family == FAMILY_POOL || event.family == FAMILY_CACHE)
		event.pool = random_number(random, 8);
	event.block.allocated = heap_op_frees(event.op) ? 0 : random_number(random, 47);
	return event;
}

START_TEST(heap_events_come_back_as_they_went_in)
{
	g_autoptr(GRand) written = g_rand_new_with_seed(_i);
	g_autoptr(GRand) expected = g_rand_copy(written);
	g_autofree struct heap_encoder *encoder = heap_encoder_new();
	struct trace trace = { .heap = trace_heap_new() };
	struct bytes columns[COLUMN_COUNT] = { 0 };
	struct heap_history history;

	g_array_set_size(trace.heap.stacks, 1 << 10);
	g_ptr_array_set_size(trace.heap.pools, 1 << 8);
	g_ptr_array_set_size(trace.heap.caches, 1 << 8);
	g_ptr_array_set_size(trace.heap.gfps, 1 << 8);
	for (int i = 0; i < EVENTS; i++) {
		struct heap_event event = random_event(written);

		heap_encode(encoder, &event, UINT64_MAX);
	}
	heap_encoder_finish(encoder, columns);
	ck_assert_uint_eq(heap_decode_begin(&history, columns), UINT64_MAX);
	for (int i = 0; i < EVENTS; i++) {
		struct heap_event got, wanted = random_event(expected);

		ck_assert(heap_decode(&trace, &history, columns, &got) && got.op == wanted.op &&
		          got.family == wanted.family && got.cpu == wanted.cpu &&
		          got.stack == wanted.stack && got.pool == wanted.pool &&
		          got.gfp == wanted.gfp && got.node == wanted.node &&
		          memcmp(&got.block, &wanted.block, sizeof(got.block)) == 0);
	}
	ck_assert(heap_decode_end(columns));
	trace_heap_clear(&trace.heap);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, heap_events_come_back_as_they_went_in, 0, 3);
}

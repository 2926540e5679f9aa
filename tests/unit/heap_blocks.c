#include "analysis/heap/blocks.h"

#include "runner.h"

enum {
	LIVE = 5000,
	BLOCKS = 600000,
	PROMISED_FREES = 65536,
};

static const uint64_t strides[] = { 1, 48, 1 << 20 };

START_TEST(table_keeps_live_blocks_and_recent_frees_and_no_more)
{
	struct block_table table = { 0 };
	uint64_t stride = strides[_i];
	unsigned wrong = 0;

	for (uint32_t i = 1; i <= BLOCKS; i++) {
		struct heap_entry *entry = block_table_claim(&table, i * stride);

		wrong += entry->is_live;
		*entry = (struct heap_entry){ i * stride, .row = i, .is_live = true };
		if (i <= LIVE)
			continue;
		entry = block_table_find(&table, (i - LIVE) * stride);
		wrong += !entry->is_live || entry->row != i - LIVE;
		block_table_bury(&table, entry, i);
		if (i < LIVE + PROMISED_FREES)
			continue;

		uint32_t oldest = i - LIVE - PROMISED_FREES + 1;

		entry = block_table_find(&table, oldest * stride);
		wrong += !entry || entry->is_live || entry->freed_at != oldest + LIVE;
	}
	ck_assert_uint_eq(wrong, 0);
	ck_assert_uint_lt(table.room, BLOCKS / 2);
	ck_assert_ptr_null(block_table_find(&table, stride));
	block_table_clear(&table);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, table_keeps_live_blocks_and_recent_frees_and_no_more, 0,
	                    G_N_ELEMENTS(strides));
}

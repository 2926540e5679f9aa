#include "base/histogram.h"
#include "runner.h"

#include <stdlib.h>

#include "base/compare.h"

/* Each test runs once for each number of bits, _i. */

START_TEST(slots_cover_every_value_without_overlap)
{
	ck_assert_uint_eq(slot_of(UINT64_MAX, _i), slot_count(_i) - 1);
	for (unsigned slot = 1; slot < slot_count(_i); slot++) {
		ck_assert_uint_eq(slot_of(slot_floor(slot, _i), _i), slot);
		ck_assert_uint_eq(slot_of(slot_floor(slot, _i) - 1, _i), slot - 1);
	}
}
END_TEST

START_TEST(quantiles_lie_in_the_slot_of_the_exact_ones)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(_i);
	struct histogram histogram = histogram_empty(_i);
	uint64_t values[777], sum = 0;
	const size_t count = G_N_ELEMENTS(values);

	for (size_t i = 0; i < count; i++) {
		sum += values[i] =
			(uint64_t)g_rand_int(random) << 16 >> g_rand_int_range(random, 0, 50);
		histogram_add_all(&(struct sample){ &histogram, values[i] }, 1);
	}
	qsort(values, count, sizeof(values[0]), compare_leading_u64);
	ck_assert_uint_eq(histogram_total(&histogram).count, count);
	ck_assert_uint_eq(histogram_total(&histogram).sum, sum);
	ck_assert_uint_eq(histogram_quantile(&histogram, 0), values[0]);
	ck_assert_uint_eq(histogram_quantile(&histogram, 1000), values[count - 1]);
	for (unsigned thousandths = 1; thousandths < 1000; thousandths++)
		ck_assert_uint_eq(slot_of(histogram_quantile(&histogram, thousandths), _i),
		                  slot_of(values[(count * thousandths - 1) / 1000], _i));
	histogram_clear(&histogram);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, slots_cover_every_value_without_overlap, 0, SLOT_MAX_BITS + 1);
	tcase_add_loop_test(tests, quantiles_lie_in_the_slot_of_the_exact_ones, 0,
	                    SLOT_MAX_BITS + 1);
}

#include "base/units.h"
#include "runner.h"

#include <inttypes.h>

static const struct {
	bool (*parse)(const char *text, uint64_t *value, GError **error);
	const char *text;
	int64_t value; /* -1 if it is refused */
} typed[] = {
	{ parse_time, "250ns", 250 },
	{ parse_time, "1.5MS", 1500000 },
	{ parse_time, ".5 s", 500000000 },
	{ parse_time, "3\u00b5s", 3000 },
	{ parse_time, "2m", 120000000000 },
	{ parse_time, "1.000000001s", 1000000001 },
	{ parse_time, "0", 0 },
	{ parse_time, "5", -1 },
	{ parse_time, "1,5ms", -1 },
	{ parse_time, "0,500s", -1 },
	{ parse_time, "-1s", -1 },
	{ parse_time, "ms", -1 },
	{ parse_time, "1s sec", -1 },
	{ parse_time, "0.5ns", -1 },
	{ parse_time, "9999999999h", -1 },
	{ parse_size, "512", 512 },
	{ parse_size, "8m", 8 << 20 },
	{ parse_size, "1.5GiB", 3 << 29 },
	{ parse_size, "", -1 },
	{ parse_size, "8x", -1 },
	{ parse_size, "99999999999999999999", -1 },
	{ parse_count, "1,000", 1000 },
	{ parse_count, "10K", 10000 },
	{ parse_count, "1.5", -1 },
};

START_TEST(quantities_parse_as_typed_or_are_refused)
{
	g_autoptr(GError) error = NULL;
	uint64_t value = -1;

	ck_assert(typed[_i].parse(typed[_i].text, &value, &error) == !error);
	ck_assert(!error == (typed[_i].value >= 0));
	ck_assert_int_eq(value, typed[_i].value);
}
END_TEST

#define ASSERT_READS(formatted, expected) ck_assert(g_str_equal((formatted).text, expected))

START_TEST(quantities_print_in_the_nearest_unit)
{
	ASSERT_READS(format_time(999), "999 ns");
	ASSERT_READS(format_time(1005), "1.005 us");
	ASSERT_READS(format_time(999999999), "999.999 ms");
	ASSERT_READS(format_time(UINT64_MAX), "18446744073.709 s");
	ASSERT_READS(format_size(1023), "1023 B");
	ASSERT_READS(format_size(3 << 19), "1.5 MiB");
	ASSERT_READS(format_count(1002003), "1,002,003");
	ASSERT_READS(format_counted(0, "call"), "0 calls");
	ASSERT_READS(format_counted(1, "call"), "1 call");
	ASSERT_READS(format_counted(1001, "call"), "1,001 calls");
	ASSERT_READS(format_count(UINT64_MAX), "18,446,744,073,709,551,615");
}
END_TEST

START_TEST(digits_agree_with_printf)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int i = 0; i < 5000; i++) {
		uint64_t value =
			((uint64_t)g_rand_int(random) << 32 | g_rand_int(random)) >> i % 64;
		g_autofree char *expected = g_strdup_printf("%" PRIu64 "0x%" PRIx64, value, value);
		char text[DECIMAL_MAX + HEX_MAX + 1];

		*put_hex(put_decimal(text, value), value) = '\0';
		ck_assert_str_eq(text, expected);
	}
}
END_TEST

START_TEST(digits_are_right_around_each_power_of_ten)
{
	uint64_t power = 1;

	for (int i = 0; i < _i / 3; i++)
		power *= 10;

	g_autofree char *expected = g_strdup_printf("%" PRIu64, power + _i % 3 - 1);
	char text[DECIMAL_MAX + 1];

	*put_decimal(text, power + _i % 3 - 1) = '\0';
	ck_assert_str_eq(text, expected);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, quantities_parse_as_typed_or_are_refused, 0,
	                    G_N_ELEMENTS(typed));
	tcase_add_test(tests, quantities_print_in_the_nearest_unit);
	tcase_add_test(tests, digits_agree_with_printf);
	tcase_add_loop_test(tests, digits_are_right_around_each_power_of_ten, 0, 3 * DECIMAL_MAX);
}

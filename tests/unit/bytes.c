#include "base/bytes.h"
#include "runner.h"

#include <glib.h>

START_TEST(varints_of_every_width_read_back)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int i = 0; i < 10000; i++) {
		uint64_t value =
			((uint64_t)g_rand_int(random) << 32 | g_rand_int(random)) >> i % 64;
		uint8_t buffer[VARINT_MAX];
		struct bytes in = bytes_of(buffer, put_varint(buffer, value) - buffer);

		ck_assert_uint_eq(take_varint(&in), value);
		ck_assert(!in.overrun && bytes_left(&in) == 0);
	}
}
END_TEST

START_TEST(signed_varints_extend_their_sign)
{
	struct bytes in = bytes_of("\x78\x80\x7f\x3f", 4);

	ck_assert_int_eq(take_signed_varint(&in), -8);
	ck_assert_int_eq(take_signed_varint(&in), -128);
	ck_assert_int_eq(take_signed_varint(&in), 63);
}
END_TEST

START_TEST(reading_past_the_end_yields_zero_and_is_remembered)
{
	struct bytes in = bytes_of("\x01\x02\x03", 3);

	ck_assert_uint_eq(take_uint(&in, 2), 0x0201);
	ck_assert_uint_eq(take_uint(&in, 2), 0);
	ck_assert(in.overrun);
	ck_assert_uint_eq(take_uint(&in, 1), 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, varints_of_every_width_read_back);
	tcase_add_test(tests, signed_varints_extend_their_sign);
	tcase_add_test(tests, reading_past_the_end_yields_zero_and_is_remembered);
}

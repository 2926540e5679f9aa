#include "kernel/flags.h"
#include "runner.h"

static const char format[] =
	"print fmt: \"%s\", (REC->gfp) ? __print_flags(REC->gfp, \"|\", "
	"{( unsigned long)((( gfp_t)(0x1u|0x6u)) & ~(( gfp_t)0x4u)), \"BOTH\"}, "
	"{( unsigned long)(( gfp_t)((((1UL))) << (0))), \"FIRST\"}, "
	"{( unsigned long)(( gfp_t)((((1UL))) << (___UNRESOLVED_BIT))), \"UNKNOWN\"}, "
	"{( unsigned long)(( gfp_t)0), \"NOTHING\"}, "
	"{ 1 << 3 | 0x10, \"HIGH\" } ) : \"none\"";

static const struct {
	uint64_t value;
	const char *text;
} cases[] = {
	{ 0, "none" }, { 1, "FIRST" }, { 3, "BOTH" }, { 0x1b, "BOTH|HIGH" }, { 0x9, "FIRST|0x8" },
};

START_TEST(flags_are_named_as_the_format_says)
{
	g_autoptr(GArray) flags = kernel_flags_parse(format, "gfp");
	g_autofree char *text = kernel_flags_format(flags, cases[_i].value);

	ck_assert_str_eq(text, cases[_i].text);
}
END_TEST

START_TEST(a_cut_format_gives_no_more_flags)
{
	for (size_t length = 0; length < sizeof(format); length++) {
		g_autofree char *cut = g_strndup(format, length);
		g_autoptr(GArray) flags = kernel_flags_parse(cut, "gfp");

		ck_assert_uint_le(flags->len, 3);
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, flags_are_named_as_the_format_says, 0, G_N_ELEMENTS(cases));
	tcase_add_test(tests, a_cut_format_gives_no_more_flags);
}

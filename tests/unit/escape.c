#include "base/escape.h"
#include "runner.h"

#include <stdbool.h>

static void (*const escapes[])(GString *out, const char *text) = {
	append_printable,
	append_json_string,
	append_csv_field,
};

START_TEST(any_bytes_become_utf8_without_control_characters)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int i = 0; i < 5000; i++) {
		g_autoptr(GString) out = g_string_new(NULL);
		char text[9] = { 0 };
		bool has_control = false;

		for (size_t j = 0; j + 1 < sizeof(text); j++)
			text[j] = g_rand_int(random);
		escapes[_i](out, text);
		ck_assert(g_utf8_validate(out->str, out->len, NULL));
		for (const char *at = out->str; *at; at = g_utf8_next_char(at))
			has_control |= g_unichar_iscntrl(g_utf8_get_char(at));
		ck_assert(!has_control);
	}
}
END_TEST

START_TEST(a_spreadsheet_sees_no_formula)
{
	g_autoptr(GString) out = g_string_new(NULL);

	for (const char *const *text = (const char *[]){ "=1", " @a", "-\"", "a+b", NULL }; *text;
	     text++)
		append_csv_field(g_string_append_c(out, '|'), *text);
	ck_assert_str_eq(out->str, "|'=1|' @a|\"'-\"\"\"|a+b");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, any_bytes_become_utf8_without_control_characters, 0,
	                    G_N_ELEMENTS(escapes));
	tcase_add_test(tests, a_spreadsheet_sees_no_formula);
}

#include "binary/demangle.h"

#include <glib.h>
#include <string.h>

#include "runner.h"

static const struct {
	const char *symbol, *name, *with_parameters;
} names[] = {
	{ "main", "main", "main" },
	{ "parse.isra.0.cold", "parse", "parse" },
	{ "parse.part.0.lto_priv.1", "parse", "parse" },
	{ "parse.llvm.1234567", "parse", "parse" },
	{ "parse.partial", "parse.partial", "parse.partial" },
	{ "runtime.main", "runtime.main", "runtime.main" },
	{ "libc.so.6+0x10", "libc.so.6+0x10", "libc.so.6+0x10" },
	{ "_ZNK6shapes6Square4areaEv", "shapes::Square::area", "shapes::Square::area() const" },
	{ "_Z3maxIiET_S0_S0_.constprop.3", "max<int>", "max<int>(int, int)" },
	{ "_ZN4core3fmt5write17h0123456789abcdefE.llvm.9", "core::fmt::write", "core::fmt::write" },
	{ "_RNvCs1234_7mycrate3run", "mycrate::run", "mycrate::run" },
	{ "_ZN10a..cold..b1f17h0123456789abcdefE", "a::cold::b::f", "a::cold::b::f" },
	{ "_Zbroken", "_Zbroken", "_Zbroken" },
};

START_TEST(symbols_get_their_source_names)
{
	g_autofree char *name = demangle(names[_i].symbol, NAME_SHORT);
	g_autofree char *with_parameters = demangle(names[_i].symbol, NAME_WITH_PARAMETERS);

	ck_assert_str_eq(name, names[_i].name);
	ck_assert_str_eq(with_parameters, names[_i].with_parameters);
}
END_TEST

START_TEST(static_functions_of_one_name_keep_their_own_families)
{
	ck_assert_uint_eq(symbol_family_length("step.lto_priv.1.cold"), strlen("step.lto_priv.1"));
	ck_assert_uint_eq(symbol_family_length("step.part.0"), strlen("step"));
}
END_TEST

/* Each parameter is a pair of the one before, so the name doubles thirty times. */
START_TEST(a_name_that_explodes_stays_mangled)
{
	g_autoptr(GString) symbol = g_string_new("_Z1f1PIiiE");

	for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRST"; *digit; digit++)
		g_string_append_printf(symbol, "S_IS%c_S%c_E", *digit, *digit);

	g_autofree char *name = demangle(symbol->str, NAME_WITH_PARAMETERS);

	ck_assert_str_eq(name, symbol->str);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, symbols_get_their_source_names, 0, G_N_ELEMENTS(names));
	tcase_add_test(tests, static_functions_of_one_name_keep_their_own_families);
	tcase_add_test(tests, a_name_that_explodes_stays_mangled);
}

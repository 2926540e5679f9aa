#include "binary/demangle.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

enum {
	/* Back-references let a short symbol stand for gigabytes. */
	MAX_DEMANGLED_LENGTH = 64 * 1024,
};

static const char *const clone_suffixes[] = {
	"isra",        "part",    "constprop", "cold",   "localalias",
	"specialized", "argelim", "argprom",   "__part", NULL,
};
static const char *const unique_suffixes[] = { "lto_priv", "llvm", "__uniq", NULL };

static size_t length_before(const char *symbol, const char *const *suffixes)
{
	for (const char *dot = strchr(symbol, '.'); dot; dot = strchr(dot + 1, '.')) {
		/* Rust spells "::" with two dots. */
		if (dot == symbol || dot[-1] == '.')
			continue;

		size_t length = strcspn(dot + 1, ".");

		for (const char *const *suffix = suffixes; *suffix; suffix++)
			if (strlen(*suffix) == length && memcmp(dot + 1, *suffix, length) == 0)
				return dot - symbol;
	}
	return strlen(symbol);
}

bool symbol_is_part(const char *symbol)
{
	return symbol[length_before(symbol, (const char *[]){ "part", NULL })];
}

bool symbol_is_fragment(const char *symbol)
{
	return symbol[length_before(symbol, (const char *[]){ "cold", "__part", NULL })];
}

size_t symbol_family_length(const char *symbol)
{
	return length_before(symbol, clone_suffixes);
}

size_t symbol_stem_length(const char *symbol)
{
	size_t family = symbol_family_length(symbol);
	size_t unique = length_before(symbol, unique_suffixes);

	return MIN(family, unique);
}

struct output {
	GString *text;
	jmp_buf too_long;
};

static void append(const char *text, size_t length, void *data)
{
	struct output *output = data;

	if (output->text->len + length > MAX_DEMANGLED_LENGTH)
		longjmp(output->too_long, 1); /* libiberty has no other way to stop. */
	g_string_append_len(output->text, text, length);
}

static bool demangle_into(GString *text, const char *symbol, int options)
{
	struct output output = { .text = text };

	if (setjmp(output.too_long))
		return false;
	/* Rust's older symbols are valid C++ too, so Rust goes first. */
	if (rust_demangle_callback(symbol, options, append, &output))
		return true;
	g_string_truncate(text, 0);
	return cplus_demangle_v3_callback(symbol, options, append, &output);
}

char *demangle(const char *symbol, enum name_style style)
{
	g_autofree char *stem = g_strndup(symbol, symbol_stem_length(symbol));

	if (!g_str_has_prefix(stem, "_Z") && !g_str_has_prefix(stem, "_R"))
		return g_steal_pointer(&stem);

	g_autoptr(GString) text = g_string_new(NULL);
	int options = style == NAME_SHORT ? DMGL_NO_OPTS : DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP;

	return g_strdup(demangle_into(text, stem, options) ? text->str : stem);
}

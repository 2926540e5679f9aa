/* demangle.h: the name that a function has in its source, from its symbol. Thread-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum name_style {
	NAME_SHORT,           /* ns::Class::method */
	NAME_WITH_PARAMETERS, /* ns::Class::method(int) const */
};

/*
 * Knows C++ and Rust, and drops what compilers append to clones (".isra.0", ".cold"). Any other
 * symbol comes back as it is. Free the result with g_free().
 */
char *demangle(const char *symbol, enum name_style style);

/* The length of `symbol` without the suffixes that compilers append. */
size_t symbol_stem_length(const char *symbol);

/* The same, but keeps a suffix that only tells static functions of one name apart. */
size_t symbol_family_length(const char *symbol);

/* The end of a function that gcc split off, and that the function's own start calls. */
bool symbol_is_part(const char *symbol);

/* Blocks that were moved out of a function, such as "f.cold": they are jumped to, not called. */
bool symbol_is_fragment(const char *symbol);

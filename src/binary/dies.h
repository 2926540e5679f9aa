/* dies.h: the attributes of DWARF entries, wherever an entry inherits them from. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

enum {
	DIE_MAX_NESTING = 256
};

/* Mangled, if the language mangles; "" if it has none. */
const char *die_name(Dwarf_Die *die);

/* 0 if it is missing. */
Dwarf_Word die_number(Dwarf_Die *die, unsigned name);

/* These return a new string, absolute where the unit says enough; or NULL. */
char *die_file(Dwarf_Die *die, unsigned name);
char *unit_path(Dwarf_Die *unit, const char *file);

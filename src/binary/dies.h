/* dies.h: walks DWARF entries, and reads their attributes wherever they inherit them from. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

enum {
	DIE_MAX_NESTING = 256
};

#define FOR_EACH_CHILD(child, parent)                                                              \
	for (int end_ = dwarf_child(parent, &(child)); !end_;                                      \
	     end_ = dwarf_siblingof(&(child), &(child)))

/* Starts as zeros. */
struct unit {
	Dwarf_CU *handle;
	Dwarf_Die head;     /* has its ranges and lines */
	Dwarf_Die contents; /* the same, or its other half under -gsplit-dwarf */
};

/* `dwarf` may be NULL. */
bool unit_next(Dwarf *dwarf, struct unit *unit);

/* Visits each function and inlined call, the outer before the inner. */
typedef void scope_visitor(Dwarf_Die *die, bool is_inlined, void *data);
void unit_visit_scopes(struct unit *unit, scope_visitor *visit, void *data);

/* Mangled, if the language mangles; "" if it has none. */
const char *die_name(Dwarf_Die *die);

/* 0 if it is missing. */
Dwarf_Word die_number(Dwarf_Die *die, unsigned name);

/* These return a new string, absolute where the unit says enough; or NULL. */
char *die_file(Dwarf_Die *die, unsigned name);
char *unit_path(Dwarf_Die *unit, const char *file);

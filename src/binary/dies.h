/* dies.h: walks DWARF entries, and reads their attributes wherever they inherit them from. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "binary/image.h"

enum {
	DIE_MAX_NESTING = 256
};

#define FOR_EACH_CHILD(child, parent)                                                              \
	for (int end_ = dwarf_child(parent, &(child)); !end_;                                      \
	     end_ = dwarf_siblingof(&(child), &(child)))

struct debug_info {
	Dwarf *dwarf; /* NULL if there is none, or only a part that makes no sense alone */
	Dwarf *shared;
	struct image *shared_file;
};

/* `image` must outlive the result. */
struct debug_info debug_info_open(const struct image *image);
void debug_info_close(struct debug_info *info);

/* Starts as zeros. */
struct unit {
	Dwarf_CU *handle;
	Dwarf_Die head;     /* has its ranges and lines */
	Dwarf_Die contents; /* the same, or its other half under -gsplit-dwarf */
};

/* `dwarf` may be NULL. */
bool unit_next(Dwarf *dwarf, struct unit *unit);

struct scope_visitor {
	bool (*function)(Dwarf_Die *die, void *data); /* true to visit the calls inlined in it */
	void (*inlined)(Dwarf_Die *die, void *data);
};

/* Visits the outer before the inner. */
void unit_visit_scopes(struct unit *unit, const struct scope_visitor *visitor, void *data);

/* Where a function is entered. 0 if it has no code, or the linker has discarded that. */
Dwarf_Addr die_entry(Dwarf_Die *function);

/* Mangled, if the language mangles; "" if it has none. */
const char *die_name(Dwarf_Die *die);

/* 0 if it is missing. */
Dwarf_Word die_number(Dwarf_Die *die, unsigned name);

/* These return a new string, absolute where the unit says enough; or NULL. */
char *die_file(Dwarf_Die *die, unsigned name);
char *unit_path(Dwarf_Die *unit, const char *file);

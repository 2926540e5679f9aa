/* dwarf_types.h: takes a type's debug information apart. It may be corrupt. */
#pragma once

#include "binary/dies.h"
#include "plan/arguments/signature.h"

/*
 * Fills in a zeroed `shape` for the type that `owner` has. With none it stays empty, as for void.
 */
void shape_of_owner(Dwarf_Die *owner, struct shape *shape);

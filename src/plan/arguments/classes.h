/* classes.h: what C++ adds to the reading of types. */
#pragma once

#include "binary/dies.h"
#include "plan/arguments/signature.h"

/* The type that `owner` has, without typedefs and qualifiers. False for void. */
bool die_type(Dwarf_Die *owner, Dwarf_Die *type);

/* If `type` is a std::string or std::string_view, adds its text as a part, and returns true. */
bool class_add_text(struct shape *shape, Dwarf_Die *type, const char *path, uint64_t offset);

/* Notes whether the class itself, its members aside, keeps an object from being copied as bytes. */
void class_judge_copying(Dwarf_Die *type, struct layout *layout);

/*
 * passing.h: where the calling convention puts arguments and results, for the planner.
 * A "spot" is an offset into what a capturing probe saves: the registers, and then the stack.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum scalar_class {
	SCALAR_INTEGER,
	SCALAR_REAL,
	SCALAR_EXTENDED, /* long double */
};

struct scalar {
	uint64_t offset, size;
	enum scalar_class class;
};

/* All that the convention asks of a type. Zero it, set the size, and add each scalar in it. */
struct layout {
	uint64_t size, alignment;
	bool is_by_reference; /* C++ forbids copying its bytes */
	bool is_unknown;
	/* The rest is layout_add()'s. */
	bool is_misaligned, has_extended;
	uint8_t classes[2];
};

void layout_add(struct layout *layout, struct scalar scalar);

enum {
	MAX_PIECES = 8
};

/* With no piece, nothing is known. */
struct placement {
	bool is_indirect; /* the one piece is the value's address */
	unsigned count;
	struct piece {
		uint64_t offset, size; /* within the value */
		uint64_t spot;
	} pieces[MAX_PIECES];
};

/* Starts as zeros. Pass the result first, then each argument in order. */
struct passing {
	unsigned integers, reals;
	uint64_t stack;
	bool is_lost; /* after a type that is not understood */
};

/* Where the result is at the return. */
struct placement pass_result(struct passing *passing, const struct layout *layout);
/* Where the argument is at the entry. */
struct placement pass_argument(struct passing *passing, const struct layout *layout);

/* False unless arguments may arrive in the register with this DWARF number. */
bool spot_of_register(uint64_t number, uint64_t *spot);
/* For a distance from the canonical frame address. */
uint64_t spot_on_stack(uint64_t offset);
bool spot_is_on_stack(uint64_t spot);

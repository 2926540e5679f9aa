/* binding.h: a source's rules, with this process's meters filled in. New rules get a new binding.
 */
#pragma once

#include "runtime/meters/meter.h"

struct step {
	struct meter *meter, *gaps;
	uint32_t mark;            /* meter->number */
	uint8_t kind, key, value; /* as in struct rule */
};

struct binding {
	/* The steps before `calls` mark points; the rest, up to `end`, time calls. */
	const struct step *calls, *end;
	const struct rule_list *list;
	_Atomic uint32_t revision; /* of the terms, when `list` was last known to be current */
	uint32_t family;
	bool is_part;
	bool is_plain; /* see plain.c */
	struct step steps[];
};

/* By source. */
extern const struct binding *_Atomic *bindings;

/* NULL if it has never had rules, or memory has run out. */
const struct binding *binding_for(uint32_t source);

/* binding.h: a source's rules, with this process's meters filled in. A binding never changes. */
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
	uint32_t family;
	bool is_part;
	bool is_plain; /* see plain.c */
	struct step steps[];
};

/* By source. */
extern const struct binding *_Atomic *bindings;

/* NULL if it has no rules, or memory has run out. */
const struct binding *binding_for(uint32_t source);

/* spans.h: the steps that measure from one point to another, or take a field's value. */
#pragma once

#include "runtime/meters/binding.h"
#include "runtime/meters/timekeeper.h"

/* A tracepoint's. A function has none. */
struct fields {
	const uint8_t *types;
	const uint64_t *values;
};

void span_step(const struct timekeeper *thread, const struct step *step, struct fields fields);

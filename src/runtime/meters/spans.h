/* spans.h: the steps that measure from one point to another, or take a field's value. */
#pragma once

#include "runtime/meters/binding.h"
#include "runtime/meters/timekeeper.h"

/* `field` is the value of the step's field, if it has one. */
void span_step(const struct timekeeper *thread, const struct step *step, uint64_t field);

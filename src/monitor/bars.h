/* bars.h: a histogram for people: its figures, and a bar for each slot that is not empty. */
#pragma once

#include "aggregate/board.h"
#include "present/output.h"

void print_bars(struct output *out, const struct reading *reading, bool per_cpu);

/* tracepoints.h: the rulebook's part for tracepoints, and for a program's own histograms. */
#pragma once

#include "aggregate/rulebook.h"

/* Posts rules for the types of event that are new in the planner's table. */
void rulebook_add_events(struct rulebook *book);

/* The id of the histogram that a struct histogram_request asks for, or 0. */
uint32_t rulebook_add_annotation(struct rulebook *book, struct bytes request);

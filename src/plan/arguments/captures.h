/* captures.h: plans what --args and --stack record of a function. For the planning thread. */
#pragma once

#include "plan/planner.h"

/*
 * Appends a struct capture and returns 1 + its offset, or returns 0 if there is nothing to record.
 */
uint32_t plan_capture(struct planner *planner, const struct function *function,
                      GByteArray *captures);

/* Adds a sentence for each --args that matched functions but could show nothing of them. */
void add_capture_remarks(struct planner *planner, GPtrArray *remarks);

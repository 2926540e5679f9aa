/* recorded_stacks.h: a profile of the calls and events that --stack names. */
#pragma once

#include "export/stacks.h"

/* Each counts once, under its callers. The selection chooses among them; stacks stay whole. */
struct stacks *collect_recorded_stacks(struct export *job, bool has_lines, GError **error);

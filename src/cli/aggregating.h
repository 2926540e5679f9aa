/* aggregating.h: how `hist` and `top` run their session. */
#pragma once

#include "aggregate/aggregation.h"
#include "session/launch.h"

/* As check_target(). With --kernel, a selection may stand in for the target. */
bool check_aggregation_target(const struct launch *launch, bool has_kernel, bool has_selection,
                              const char *example, GError **error);

/* As launch_program(). With --kernel and no program to start, the kernel alone is measured. */
bool run_aggregation(struct launch *launch, struct aggregation_options *options, int *status,
                     GError **error);

/* plans.h: keeps plans for as long as their stubs, which outlive the bulletin of an attach. */
#pragma once

#include <stdbool.h>

#include "protocol/plan.h"

bool plan_equals(const struct plan *a, const struct plan *b);

/* An equal plan that is never unmapped, or NULL. Call it under process.modules_lock. */
const struct plan *plan_keep(const struct plan *plan);

/* sandbox.h: reads a running process's seccomp filters, and tries our system calls on them. */
#pragma once

#include "protocol/orders.h"
#include "session/attach/tracee.h"

/* Fails unless they are known to let all pass that the errand needs. `may_peek` is for the one that
 * we can do without. */
bool sandbox_check(struct tracee *tracee, enum errand_kind errand, bool *may_peek, GError **error);

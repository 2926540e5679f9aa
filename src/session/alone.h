/* alone.h: runs a session that has no program, as one on the whole kernel has not. */
#pragma once

#include "session/launch.h"

/* Returns when the session has stopped by itself, at SIGINT, SIGTERM or SIGHUP, or at the end of
 * any `pid`, which is left untouched. */
bool run_alone(const struct launch *launch, GError **error);

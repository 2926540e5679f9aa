/* alone.h: runs a session that has no program, as one on the whole kernel has not. */
#pragma once

#include "session/launch.h"

/* Returns when the session has stopped by itself, or at SIGINT, SIGTERM or SIGHUP. */
bool run_alone(const struct launch *launch, GError **error);

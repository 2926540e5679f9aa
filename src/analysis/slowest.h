/* slowest.h: --slowest, which narrows a scope to one call. */
#pragma once

#include "analysis/scope.h"

/* To the thread and the time of the longest call in it that `scope->slowest` names, if any. */
bool scope_narrow_to_slowest(struct scope *scope, struct trace *trace, GError **error);

/* family.h: has the rings follow every thread of a process and of its descendants. */
#pragma once

#include "record/waits/rings.h"

/* Adds each struct task that it follows to `followed`. It hurries once `stop` is readable. */
bool follow_family(struct rings *rings, pid_t root, int stop, GArray *followed, GError **error);

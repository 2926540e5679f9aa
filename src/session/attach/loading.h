/*
 * loading.h: has a running process load the runtime, at a moment when that cannot upset it.
 * The library comes as a memory file, so it need not be visible to the process or its user.
 */
#pragma once

#include "session/attach/link.h"

bool load_runtime(struct tracee *tracee, const struct runtime_file *file, const char *runtime_path,
                  GError **error);

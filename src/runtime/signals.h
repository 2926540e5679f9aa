/* signals.h: the gates that signal handlers run behind. sigaction()'s hook is in hooks.h. */
#pragma once

#include "runtime/modules.h"

/* Puts the handlers that are installed behind gates, or brings them out again. */
void signals_set_gates(bool are_wanted);

/* Where the module's stubs have the instruction at `pc`, which is overwritten; or else `pc`. */
uintptr_t signals_moved_copy(const struct module *module, uintptr_t pc);

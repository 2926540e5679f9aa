/*
 * slots.h: the table that lets a return be traced with no state per thread.
 * Probes fill and read it. These two are for the loader's thread.
 */
#pragma once

#include "runtime/modules.h"

/* Withdraws the slots of calls from and to a module whose addresses now hold something else. */
void slots_forget(const struct module *module);

/* Stops using the bank that nongnu libunwind cannot step through. */
void slots_avoid_skewed_bank(void);

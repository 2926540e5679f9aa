/* patcher.h: carries out a module's plan. No thread may be running the code that it changes. */
#pragma once

#include "runtime/modules.h"

/* Maps and fills the module's stub area. False if no address within reach is free. */
bool patcher_install_stubs(struct module *module);
void patcher_remove_stubs(struct module *module);

/* Writes each patch whose bytes are as planned, and counts the others by cause. */
void patcher_apply(const struct module *module);

/* Takes an enum patch_result. */
void patcher_count_failure(unsigned result);

/* patcher.h: carries out a module's plan. For code that threads may be running, see control/. */
#pragma once

#include "patch/patch.h"
#include "runtime/modules.h"

/* Maps and fills the module's stub area. False if no address within reach is free. */
bool patcher_install_stubs(struct module *module);
void patcher_remove_stubs(struct module *module);

/* Points the stubs of an earlier session at the probes of this one. */
bool patcher_renew_stubs(const struct module *module);

/* Writes each patch whose bytes are as planned, and counts the others by cause. */
void patcher_apply(struct module *module);

/* Brings the module's data into line with its patches, after they have come or gone. */
void patcher_adjust(struct module *module, bool is_applied);

/* What the patch writes in this process, and whether that is there. */
void patcher_bytes(const struct module *module, const struct plan_patch *patch,
                   uint8_t written[PATCH_MAX_WRITTEN]);
bool patcher_is_in_place(const struct module *module, const struct plan_patch *patch);

/* The patch that replaces the instruction at a module offset near its start, or NULL. */
const struct plan_patch *patcher_patch_over(const struct module *module, uint32_t offset);

/* One of the plan's segments. */
struct code_pages patcher_pages(const struct module *module, uint32_t index);

/* Takes an enum patch_result. */
void patcher_count_failure(unsigned result);

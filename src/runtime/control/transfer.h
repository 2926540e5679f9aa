/* transfer.h: finishes a write, or a receive of all, that returned early because of our stop. */
#pragma once

#include "protocol/orders.h"

/* Adds what it transfers to `*result`. It blocks as the call would have. */
__attribute__((visibility("default"))) void pwire_transfer_1(const struct transfer *transfer,
                                                             int64_t *result);

/* Whether `pc` lies in that, which has nothing to do with any session. */
bool transfer_holds(uintptr_t pc);

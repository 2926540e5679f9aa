/* usdt.h: records a USDT probe of the program or a library, from the registers at its nop. */
#pragma once

#include "protocol/usdt.h"

void arch_usdt_gate(void);

/* For the gate. */
void usdt_fire(const struct usdt_record *record, const uint64_t *registers);

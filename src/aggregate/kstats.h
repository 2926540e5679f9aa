/* kstats.h: a histogram as the kernel's kstats prints it: a line for each slot and CPU. */
#pragma once

#include "aggregate/reading.h"

void append_kstats(GString *text, const struct reading *reading, uint32_t cpu_count);

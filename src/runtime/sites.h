/* sites.h: gives each pair of function and calling place one id, the same in every process. */
#pragma once

#include <stdint.h>

/* `location` is 0 for an unknown caller. Returns 0 when the table is full. */
uint32_t site_intern(uint32_t function, uint64_t location);

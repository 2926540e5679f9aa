/* compare.h: three-way comparison of numbers, for sorting and searching. */
#pragma once

#include <stdint.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Orders structs whose first member is a uint64_t, or compares such a number with one. */
static inline int compare_leading_u64(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

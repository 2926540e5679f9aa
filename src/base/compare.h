/* compare.h: three-way comparison of numbers, for sorting and searching. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Orders structs whose first member is a uint64_t, or compares such a number with one. */
static inline int compare_leading_u64(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Of `count` such structs in order, each of `size` bytes: how many lie below `key`. */
static inline size_t count_below(const void *items, size_t count, size_t size, uint64_t key)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (*(const uint64_t *)((const char *)items + middle * size) < key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

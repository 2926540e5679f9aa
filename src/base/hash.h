/* hash.h: multiplicative hashing of one word. Needs no library: the runtime uses it too. */
#pragma once

#include <stdint.h>

/* 2^64 over the golden ratio. The high bits of a product with it depend on all of the key. */
#define HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

/* A GHashFunc for keys that are 64-bit numbers kept in the pointer itself. */
static inline unsigned hash_packed_key(const void *key)
{
	return (uintptr_t)key * HASH_MULTIPLIER >> 32;
}

/* For a GHashFunc whose key has two parts. */
static inline unsigned hash_two(uint64_t first, uint32_t second)
{
	return (first * HASH_MULTIPLIER >> 32) + second;
}

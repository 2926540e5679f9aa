// The executable defines malloc itself, which takes precedence over any preloaded one. Exposes a
// tracer that sees none of its blocks, replaces it, or takes its own memory from it.
// flags: -fno-builtin
// allocs: make_node=500
// leaks: make_node=3
#include "hazard.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	HEADER = 16
};
static _Alignas(16) char pool[16 << 20];
static size_t used, requests;

static void *carve(size_t size)
{
	if (size > sizeof pool)
		return NULL;
	size_t span = HEADER + (size + 15) / 16 * 16;
	size_t start = __atomic_fetch_add(&used, span, __ATOMIC_RELAXED);
	if (start + span > sizeof pool)
		return NULL;
	__atomic_fetch_add(&requests, 1, __ATOMIC_RELAXED);
	memcpy(pool + start, &size, sizeof size);
	return pool + start + HEADER;
}

TRACED void *malloc(size_t size)
{
	return carve(size);
}
TRACED void free(void *ptr)
{
	__asm__ volatile("" : : "r"(ptr) : "memory");
}

TRACED void *calloc(size_t nmemb, size_t size)
{
	return __builtin_mul_overflow(nmemb, size, &size) ? NULL : carve(size);
}

TRACED void *realloc(void *ptr, size_t size)
{
	void *fresh = carve(size);
	if (fresh && ptr) {
		size_t old;
		memcpy(&old, (char *)ptr - HEADER, sizeof old);
		memcpy(fresh, ptr, old < size ? old : size);
	}
	return fresh;
}

TRACED char *make_node(void)
{
	char *node = malloc(40);
	CHECK(node > pool && node < pool + sizeof pool);
	return node;
}

int main(void)
{
	size_t before = __atomic_load_n(&requests, __ATOMIC_SEQ_CST);
	for (int i = 0; i < 500; i++) {
		char *node = make_node();
		if (i >= 3)
			free(node);
	}
	CHECK(__atomic_load_n(&requests, __ATOMIC_SEQ_CST) == before + 500);
	puts("500 nodes came from the pool");
	return 0;
}

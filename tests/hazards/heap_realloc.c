// Puts blocks through realloc from null, to zero, shrinking, moving and failing. Exposes an old
// block left live after a move, and a live block written off because its realloc failed.
// allocs: from_null=100 for_resizing=100 for_zero=100 for_failure=5 fail_to_grow=0
// leaks: from_null=0 for_resizing=0 for_zero=0 for_failure=5 resize=0
#include "hazard.h"
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *volatile null, *volatile kept[5];
static volatile size_t huge = SIZE_MAX / 2;

static char *marked(char *block)
{
	CHECK(block);
	return strcpy(block, "marked");
}

TRACED char *from_null(void)
{
	return marked(realloc(null, 100));
}
TRACED char *for_resizing(void)
{
	return marked(malloc(512));
}
TRACED char *for_zero(void)
{
	return marked(malloc(72));
}
TRACED char *for_failure(void)
{
	return marked(malloc(3000));
}

TRACED char *resize(char *block, size_t size)
{
	block = realloc(block, size);
	CHECK(size == 0 ? block == NULL : block && strcmp(block, "marked") == 0);
	return block;
}

TRACED void fail_to_grow(char *block)
{
	null = realloc(block, huge);
	CHECK(null == NULL);
}

int main(void)
{
	for (int i = 0; i < 100; i++) {
		char *block = for_resizing();
		char *neighbour = from_null();
		CHECK(resize(block, 64) == block);
		block = resize(block, 20000);
		block = resize(block, 1 << 20);
		free(resize(block, 16));
		free(neighbour);
		resize(for_zero(), 0);
	}
	for (int i = 0; i < 5; i++) {
		kept[i] = for_failure();
		fail_to_grow(kept[i]);
		CHECK(strcmp(kept[i], "marked") == 0);
	}
	puts("contents survived");
	return 0;
}

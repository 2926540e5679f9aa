// Uses each C allocation entry point, successfully and not. Exposes a missed or double-counted
// entry point, a failure counted as an allocation, and changed alignment, usable size or errno.
// allocs: plain=300 aligned=400 refused=0
// leaks: plain=0 aligned=0
#define _GNU_SOURCE
#include "hazard.h"
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *volatile result;
static volatile size_t huge = SIZE_MAX / 2;

TRACED void release(void *block, size_t size, size_t alignment)
{
	CHECK(block && (uintptr_t)block % alignment == 0 && malloc_usable_size(block) >= size);
	memset(block, 0xa5, malloc_usable_size(block));
	result = block;
	*(volatile int *)&errno = EDOM;
	free(result);
	CHECK(*(volatile int *)&errno == EDOM);
}

TRACED void plain(size_t size)
{
	// NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): a size of 0 is a case.
	release(malloc(size), size, 16);
	release(reallocarray(NULL, size, 2), 2 * size, 16);
	char *zeroed = result = calloc(size + 1, 1);
	CHECK(zeroed && ((volatile char *)zeroed)[size] == 0);
	release(zeroed, size + 1, 16);
}

TRACED void aligned(size_t size)
{
	void *block;
	CHECK(posix_memalign(&block, 128, size) == 0);
	release(block, size, 128);
	release(aligned_alloc(64, 64 * size), 64 * size, 64);
	release(memalign(256, size), size, 256);
	release(valloc(size), size, 4096);
}

TRACED void refused(void)
{
	void *block = &block;
	CHECK((result = malloc(huge)) == NULL && *(volatile int *)&errno == ENOMEM);
	CHECK((result = calloc(huge, 4)) == NULL);
	CHECK((result = reallocarray(NULL, huge, 4)) == NULL);
	CHECK(posix_memalign(&block, 3, 8) == EINVAL);
}

int main(void)
{
	for (size_t i = 0; i < 100; i++) {
		plain(i * 37);
		aligned(i + 1);
		refused();
	}
	result = NULL;
	CHECK(malloc_usable_size(result) == 0);
	free(result);

	// Blocks made inside libc and freed here.
	char *copy = strdup("first line\nsecond line\n"), *line = NULL, *text;
	size_t capacity = 0;
	FILE *file = fmemopen(copy, strlen(copy), "r");
	CHECK(file && getline(&line, &capacity, file) == 11 && fclose(file) == 0);
	CHECK(asprintf(&text, "read the %s", line) == 20);
	fputs(text, stdout);
	release(text, 21, 16);
	release(line, capacity, 16);
	release(copy, 24, 16);
	return 0;
}

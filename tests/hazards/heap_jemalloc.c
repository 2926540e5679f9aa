// Links with jemalloc and asks it to account for each block. Exposes a tracer that forwards to
// libc's allocator instead of the next one, pads requests, or allocates on the program's thread.
// flags: -ljemalloc
// allocs: make_block=1000
// leaks: make_block=4
#include "hazard.h"
#include <jemalloc/jemalloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static void *volatile block;

static uint64_t bytes_allocated(void)
{
	uint64_t bytes;
	size_t length = sizeof bytes;
	CHECK(mallctl("thread.allocated", &bytes, &length, NULL, 0) == 0);
	return bytes;
}

TRACED void make_block(size_t size)
{
	block = malloc(size);
	CHECK(block);
}

int main(void)
{
	uint64_t expected = bytes_allocated();
	for (size_t i = 1; i <= 1000; i++) {
		make_block(8 * i);
		CHECK(sallocx(block, 0) == nallocx(8 * i, 0));
		expected += nallocx(8 * i, 0);
		if (i % 250 != 0)
			free(block);
	}
	CHECK(bytes_allocated() == expected);
	puts("every byte is accounted for");
	return 0;
}

/* heap_record.h: how the programs of --heap tell of an allocation or a free. */
#pragma once

#include "kernel/bpf/layout.h"
#include "protocol/heap.h"

enum {
	CACHE_NAME_SIZE = 40,
	KERNEL_STACK_FRAMES = 32,
};

/*
 * It follows a struct kernel_record of type KERNEL_HEAP. Tasks out of scope make these too, since
 * they may free a traced block, and may get its address afterwards.
 */
struct kernel_heap_event {
	uint64_t address;   /* physical, for pages */
	uint64_t call_site; /* 0 if only the stack tells */
	uint32_t requested, allocated;
	uint32_t gfp;
	int16_t node; /* that was asked for, or -1 */
	uint8_t family;
	bool frees : 1, is_in_scope : 1, is_bulk : 1;

	/* The record ends after the last of these that it needs. */
	char cache[CACHE_NAME_SIZE];
	uint64_t
		frames[KERNEL_STACK_FRAMES]; /* the first few are the probe's and the allocator's */
};

/* The map .data.heap */
struct kernel_heap_terms {
	uint64_t page_array; /* the address of a pointer to the first struct page; or 0 */
	uint32_t page_size;
	uint32_t module_loads; /* so far. Each record has that as its id */
};

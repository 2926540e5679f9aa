/*
 * claims.h: which of the kernel's blocks were allocated in scope. It sees every allocation and free
 * on the machine, in order. Memory follows the distinct addresses that the scope has had.
 */
#pragma once

#include "kernel/bpf/heap_record.h"
#include "trace/heap/codec.h"

struct claims {
	GHashTable *slab;  /* from an address to its enum block_past */
	GHashTable *pages; /* a set of addresses, one for each live page */
	uint32_t page_size;
};

void claims_init(struct claims *claims, uint32_t page_size);
void claims_clear(struct claims *claims);

void claims_allocate(struct claims *claims, const struct kernel_heap_event *event);
enum block_past claims_free(struct claims *claims, const struct kernel_heap_event *event);

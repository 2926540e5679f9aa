/*
 * codec.h: a heap event, and its form in a block's columns. The writer and the reader of a block
 * each keep a history, which starts as zeros.
 */
#pragma once

#include <glib.h>

#include "base/varint.h"
#include "protocol/heap.h"
#include "trace/format.h"

#define HEAP_MAX_SIZE (UINT64_C(1) << 47) /* a block is smaller */

enum {
	HEAP_RECENT = 256,
	HEAP_HASH_BITS = 10,
	HEAP_ADDRESS_SHIFT = 4,
	HEAP_FAMILY_SHIFT = 3,
	HEAP_HAS_EXTRAS = 0x80,
};

/* What follows in COLUMN_HEAP_EXTRAS. The flags share a varint with the low bits of the address. */
enum heap_extra {
	EXTRA_CPU = 1,
	EXTRA_ALIGNMENT = 2,
	EXTRA_LOW_BITS_SHIFT = 2,
};

/* What the recorder, who sees the whole kernel, knew of a block when it was freed. */
enum block_past {
	PAST_UNKNOWN, /* it came before the trace, or from a task that is not traced */
	PAST_ALLOCATED,
	PAST_FREED, /* and nobody has allocated it since */
};

struct heap_event {
	uint8_t op, family;
	uint16_t cpu;
	uint32_t stack; /* 1 + its id, or 0 */
	uint32_t pool;  /* or for FAMILY_CACHE the cache */
	/* These two are the kernel's. */
	uint16_t gfp; /* an id */
	union {
		uint16_t node; /* of an allocation: 1 + the one asked for, or 0 */
		uint16_t past; /* of a free: enum block_past */
	};
	struct heap_block block;
};

struct heap_history {
	uint64_t recent[HEAP_RECENT]; /* a ring of the latest events' addresses */
	uint64_t last[2];             /* the last addresses spelled out: of a free, of another */
	uint8_t position;
	uint16_t cpu;
};

static inline bool heap_op_frees(enum heap_op op)
{
	return op == HEAP_FREE || op == HEAP_RESIZE;
}

static inline bool heap_family_is_kernel(enum heap_family family)
{
	return family >= FAMILY_KMALLOC;
}

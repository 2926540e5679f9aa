/* heap.h: how a plan describes an allocator's entry, and what the runtime writes of its calls. */
#pragma once

#include <stdint.h>

/* These two are also the trace file's numbers. */
enum heap_op {
	HEAP_ALLOCATE,
	HEAP_FREE,
	HEAP_RESIZE,    /* realloc() takes the block; the thread's next event says how that ended */
	HEAP_RESIZED,   /* it freed that block and returned this one, if the address is not 0 */
	HEAP_UNCHANGED, /* it failed */

	/* News of the process, with no block and no stack. */
	HEAP_START,  /* its heap is empty, so every block will be seen */
	HEAP_BLIND,  /* from here on some calls go unseen */
	HEAP_BORROW, /* it runs in its parent's memory, as after vfork() */
	HEAP_OPS,

	/* Only between runtime and recorder. */
	HEAP_MARK =
		14, /* the stack of the next event; the payload is its word, or stack_subject() */
	HEAP_FRAMES,
};

enum heap_family {
	FAMILY_UNCHECKED = 0, /* a free inside a replaced operator */
	/* These combine where one function has the names of several. */
	FAMILY_MALLOC = 1,
	FAMILY_NEW = 2,
	FAMILY_NEW_ARRAY = 4,
	FAMILY_ANY = 7,

	FAMILY_REPLACED, /* new and delete in a program that has its own, which may be inlined */
	FAMILY_BACKING,  /* what those take from malloc() */
	FAMILY_MAPPING,
	FAMILY_POOL,

	/* The kernel's. They only allocate and free. */
	FAMILY_KMALLOC,
	FAMILY_CACHE, /* kmem_cache_alloc() */
	FAMILY_PAGES,
	HEAP_FAMILIES
};

enum allocator_role {
	ROLE_ALLOCATE,
	ROLE_ALLOCATE_INTO, /* stores the block through its first argument, and returns 0 */
	ROLE_RESIZE,
	ROLE_FREE,
	ROLE_MAP,
	ROLE_REMAP,
	ROLE_UNMAP,
	ROLE_HANDLER, /* looks up the new_handler, so the program's own code is about to run */
	ROLE_EXIT,    /* ends the process, whose blocks were live until then */
};

enum usable_size {
	USABLE_UNKNOWN,
	USABLE_IN_GLIBC_HEADER,
	USABLE_BY_CALL,
};

enum {
	ALIGNED_TO_PAGE = UINT8_MAX
};

struct allocator_traits {
	uint8_t role, family;
	uint8_t size, count, alignment; /* which argument, from 1; 0 for none */
	uint8_t usable;                 /* enum usable_size */
};

/* Lies in the stub, which passes its address. Each distance counts from the end of its field. */
struct __attribute__((packed)) allocator_hook {
	int32_t body;
	int32_t usable_size; /* malloc_usable_size(), for USABLE_BY_CALL */
	struct allocator_traits traits;
};

enum {
	STACK_SLOTS = 1 << 12,
	SCRATCH_SLOT = 0, /* holds a stack for one event only */
	NO_SLOT = 1,      /* the stack is not known */
	MAX_STACK_FRAMES = 512,
	FRAMES_PER_EVENT = 32,
	POOL_NAME_SIZE = 64,
};

/* Frames that are no place in a module. */
#define LOCATION_UNKNOWN ((UINT64_C(1) << 40) - 1)
#define LOCATION_TOO_DEEP (LOCATION_UNKNOWN - 1)

/*
 * The value of a DATA_HEAP event. A thread names its stacks by slot. HEAP_FRAMES events fill a
 * slot: their payloads are locations, innermost first, and their `cpu` is a frames_part().
 */
struct heap_word {
	unsigned op, family, slot, cpu;
};

enum {
	HEAP_CPUS = 1 << 13
};

static inline uint64_t heap_word_pack(struct heap_word word)
{
	return word.op | word.family << 4 | word.slot << 8 | (uint64_t)(word.cpu % HEAP_CPUS) << 20;
}

static inline struct heap_word heap_word_unpack(uint64_t value)
{
	return (struct heap_word){ value % 16, (value >> 4) % 16, (value >> 8) % STACK_SLOTS,
		                   (value >> 20) % HEAP_CPUS };
}

enum frames_flag {
	FRAMES_FIRST = 1,
	FRAMES_LAST = 2,
	FRAMES_COUNT_SHIFT = 2,
};

static inline unsigned frames_part(unsigned count, unsigned flags)
{
	return count << FRAMES_COUNT_SHIFT | flags;
}

/* The payload of other events. For a free, `requested` is the size that the caller gave, or 0. */
struct heap_block {
	uint64_t address, requested, allocated, alignment;
};

/* The same for most blocks, in half the room. */
struct heap_small_block {
	uint64_t address;
	uint32_t requested, allocated;
};

struct heap_pool_block {
	struct heap_block block;
	char pool[POOL_NAME_SIZE];
};

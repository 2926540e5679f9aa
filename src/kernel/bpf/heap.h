/*
 * heap.h: the programs of `record --kernel --heap`. They are loaded only on request.
 * An allocation's tracepoint comes after it and a free's before, so their times show their order.
 */
#pragma once

#include "kernel/bpf/heap_record.h"
#include "kernel/bpf/ring.h"
#include "kernel/bpf/spares.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct kmem_cache {
	unsigned int size, object_size;
	const char *name;
};

struct page {
	unsigned long flags;
};

#pragma clang attribute pop

enum {
	ZERO_SIZE_POINTER = 16, /* what kmalloc(0) returns */
	ANY_NODE = -1,
};

struct kernel_heap_terms heap_terms SEC(".data.heap");

struct draft {
	struct kernel_heap_event event;
	uint32_t size;
	void *const *objects; /* of a bulk call */
};

INLINE void begin_draft(struct draft *draft, enum heap_family family, bool frees)
{
	__builtin_memset(&draft->event, 0, offsetof(struct kernel_heap_event, frames));
	draft->event.family = family;
	draft->event.frees = frees;
	draft->event.node = ANY_NODE;
	draft->event.is_in_scope = is_in_scope(bpf_get_current_task_btf());
	draft->size = offsetof(struct kernel_heap_event, cache);
}

INLINE void add_cache(struct draft *draft, const struct kmem_cache *cache)
{
	if (!draft->event.is_in_scope && !draft->event.frees)
		return;
	draft->event.requested = BPF_CORE_READ(cache, object_size);
	draft->event.allocated = BPF_CORE_READ(cache, size);
	bpf_probe_read_kernel_str(draft->event.cache, CACHE_NAME_SIZE, BPF_CORE_READ(cache, name));
	draft->size = offsetof(struct kernel_heap_event, frames);
}

INLINE void add_stack(struct draft *draft, void *context)
{
	if (!draft->event.is_in_scope && !draft->event.frees)
		return;

	long size = bpf_get_stack(context, draft->event.frames, sizeof(draft->event.frames), 0);

	if (size > 0)
		draft->size = offsetof(struct kernel_heap_event, frames) + size;
}

INLINE void put_draft(const struct draft *draft)
{
	uint64_t size = draft->size;

	barrier_var(size);
	if (size > sizeof(draft->event))
		return;

	struct kernel_record *record =
		ring_reserve(bpf_get_current_task_btf(), sizeof(*record) + size);

	if (record) {
		record->id = heap_terms.module_loads;
		bpf_probe_read_kernel(record + 1, size,
		                      (const void *)as_number((uint64_t)&draft->event));
		ring_commit(record, KERNEL_HEAP, sizeof(*record) + size);
	}
}

/* Each of the slab allocator's tracepoints opens with the call site and the block. */
INLINE void put_slab_draft(struct draft *draft, void *context)
{
	draft->event.call_site = ARGUMENT(uint64_t, context, 0);
	draft->event.address = ARGUMENT(uint64_t, context, 1);
	if (draft->event.address <= ZERO_SIZE_POINTER)
		return;
	if (!draft->event.frees)
		add_stack(draft, context);
	put_draft(draft);
}

INLINE void take_kmalloc(void *context)
{
	struct draft draft;

	begin_draft(&draft, FAMILY_KMALLOC, false);
	draft.event.requested = ARGUMENT(uint64_t, context, 2);
	draft.event.allocated = ARGUMENT(uint64_t, context, 3);
	draft.event.gfp = ARGUMENT(uint32_t, context, 4);
	draft.event.node = ARGUMENT(int16_t, context, 5);
	put_slab_draft(&draft, context);
}

INLINE void take_kfree(void *context)
{
	struct draft draft;

	begin_draft(&draft, FAMILY_KMALLOC, true);
	put_slab_draft(&draft, context);
}

INLINE void take_kmem_cache_alloc(void *context)
{
	struct draft draft;

	begin_draft(&draft, FAMILY_CACHE, false);
	add_cache(&draft, ARGUMENT(struct kmem_cache *, context, 2));
	draft.event.gfp = ARGUMENT(uint32_t, context, 3);
	draft.event.node = ARGUMENT(int16_t, context, 4);
	put_slab_draft(&draft, context);
}

INLINE void take_kmem_cache_free(void *context)
{
	struct draft draft;

	begin_draft(&draft, FAMILY_CACHE, true);
	add_cache(&draft, ARGUMENT(struct kmem_cache *, context, 2));
	put_slab_draft(&draft, context);
}

/* Both of the page allocator's tracepoints open with the page and the order. */
INLINE void put_page_draft(struct draft *draft, void *context)
{
	uint64_t page = ARGUMENT(uint64_t, context, 0), first = 0;

	if (!page)
		return;
	bpf_probe_read_kernel(&first, sizeof(first), (const void *)heap_terms.page_array);
	draft->event.address =
		(page - first) / bpf_core_type_size(struct page) * heap_terms.page_size;
	draft->event.requested = heap_terms.page_size << ARGUMENT(uint32_t, context, 1);
	draft->event.allocated = draft->event.requested;
	if (!draft->event.frees)
		add_stack(draft, context);
	put_draft(draft);
}

INLINE void take_mm_page_alloc(void *context)
{
	struct draft draft;

	begin_draft(&draft, FAMILY_PAGES, false);
	draft.event.gfp = ARGUMENT(uint32_t, context, 2);
	put_page_draft(&draft, context);
}

/* mm_page_free_batched only repeats some of these. */
INLINE void take_mm_page_free(void *context)
{
	struct draft draft;

	begin_draft(&draft, FAMILY_PAGES, true);
	put_page_draft(&draft, context);
}

static long put_object(uint32_t index, struct draft *draft)
{
	bpf_probe_read_kernel(&draft->event.address, sizeof(void *), draft->objects + index);
	put_draft(draft);
	return 0;
}

/* The verifier refuses to read a pointer to pointers from the context itself. */
INLINE uint64_t call_argument(void *context, uint32_t index)
{
	__u64 value = 0;

	bpf_get_func_arg(context, index, &value);
	return value;
}

INLINE uint64_t first_object(void *context, uint32_t objects_argument)
{
	uint64_t object = 0;

	bpf_probe_read_kernel(&object, sizeof(object),
	                      (const void *)call_argument(context, objects_argument));
	return object;
}

/* The objects are the argument after their count. */
INLINE void put_objects(struct draft *draft, void *context, uint32_t count_argument)
{
	draft->event.is_bulk = true;
	draft->objects = (void *const *)call_argument(context, count_argument + 1);
	add_stack(draft, context);
	bpf_loop(call_argument(context, count_argument), put_object, draft, 0);
}

/* The bulk calls have no tracepoints. The command names their functions, which differ by kernel. */
INLINE void take_alloc_bulk(void *context)
{
	struct draft draft;

	if (!ARGUMENT(uint32_t, context, 4))
		return;
	begin_draft(&draft, FAMILY_CACHE, false);
	add_cache(&draft, ARGUMENT(struct kmem_cache *, context, 0));
	draft.event.gfp = ARGUMENT(uint32_t, context, 1);
	put_objects(&draft, context, 2);
}

/* kfree_rcu() ends here, with no cache. */
INLINE void take_free_bulk(void *context)
{
	const struct kmem_cache *cache = ARGUMENT(struct kmem_cache *, context, 0);
	struct draft draft;

	begin_draft(&draft, cache ? FAMILY_CACHE : FAMILY_KMALLOC, true);
	if (cache)
		add_cache(&draft, cache);
	put_objects(&draft, context, 1);
}

WITH_SPARE("?raw_tp/kmalloc", kmalloc, ARGUMENT(uint64_t, context, 1))
WITH_SPARE("?raw_tp/kfree", kfree, ARGUMENT(uint64_t, context, 1))
WITH_SPARE("?raw_tp/kmem_cache_alloc", kmem_cache_alloc, ARGUMENT(uint64_t, context, 1))
WITH_SPARE("?raw_tp/kmem_cache_free", kmem_cache_free, ARGUMENT(uint64_t, context, 1))
WITH_SPARE("?raw_tp/mm_page_alloc", mm_page_alloc, ARGUMENT(uint64_t, context, 0))
WITH_SPARE("?raw_tp/mm_page_free", mm_page_free, ARGUMENT(uint64_t, context, 0))
WITH_SPARE("?fexit", alloc_bulk, first_object(context, 3))
WITH_SPARE("?fentry", free_bulk, first_object(context, 2))

SEC("?raw_tp/module_load")
int at_module_load(void)
{
	__sync_fetch_and_add(&heap_terms.module_loads, 1);
	return 0;
}

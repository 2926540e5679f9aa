/* origins.c: names the families, pools and caches, and decides which of them a query counts. */
#include "analysis/heap/ledger.h"

const char *heap_call_name(const struct heap_event *event)
{
	static const char *const names[HEAP_FAMILIES][2] = {
		[FAMILY_NEW] = { "new", "delete" },
		[FAMILY_NEW_ARRAY] = { "new[]", "delete[]" },
		[FAMILY_NEW | FAMILY_NEW_ARRAY] = { "new", "delete" },
		[FAMILY_REPLACED] = { "new", "delete" },
		[FAMILY_MAPPING] = { "mmap", "munmap" },
		[FAMILY_POOL] = { "pool_alloc", "pool_free" },
		[FAMILY_KMALLOC] = { "kmalloc", "kfree" },
		[FAMILY_CACHE] = { "kmem_cache_alloc", "kmem_cache_free" },
		[FAMILY_PAGES] = { "alloc_pages", "free_pages" },
	};
	bool frees = event->op == HEAP_FREE;

	if (event->op > HEAP_FREE)
		return event->family == FAMILY_MAPPING ? "mremap" : "realloc";
	return names[event->family][frees] ?: frees ? "free" : "malloc";
}

static bool is_of_kind(enum heap_family family, enum heap_kind kind)
{
	switch (family) {
	case FAMILY_MAPPING:
		return kind == KIND_MAPPINGS;
	case FAMILY_POOL:
		return kind == KIND_POOLS;
	case FAMILY_KMALLOC:
		return kind == KIND_KMALLOC || kind == KIND_SLAB;
	case FAMILY_CACHE:
		return kind == KIND_CACHES || kind == KIND_SLAB;
	case FAMILY_PAGES:
		return kind == KIND_PAGES;
	default:
		return kind == KIND_HEAP;
	}
}

static void add_pools(struct ledger *ledger, enum heap_family family, const GPtrArray *names,
                      unsigned first)
{
	const char *wanted = ledger->query->pool;

	for (unsigned i = 0; i < names->len; i++) {
		ledger->origins[first + i] =
			(struct heap_origin){ names->pdata[i], .is_pool = family == FAMILY_POOL,
			                      .is_cache = family == FAMILY_CACHE };
		ledger->is_counted[first + i] = is_of_kind(family, ledger->kind) &&
		                                (!wanted || g_str_equal(wanted, names->pdata[i]));
	}
}

void ledger_open_origins(struct ledger *ledger)
{
	const struct trace_heap *heap = &ledger->trace->heap;
	GArray *origins = g_array_new(false, true, sizeof(struct heap_origin));

	ledger->kind = ledger->query->kind ?: heap->has_kernel ? KIND_SLAB : KIND_HEAP;
	ledger->summary->origins =
		g_array_set_size(origins, heap->caches->len ? FIRST_CACHE_ORIGIN + heap->caches->len
	                                                    : HEAP_FAMILIES + heap->pools->len);
	ledger->origins = &g_array_index(origins, struct heap_origin, 0);
	ledger->is_counted = g_new0(bool, origins->len);
	for (unsigned family = 0; family < HEAP_FAMILIES; family++) {
		if (family == FAMILY_BACKING || family == FAMILY_POOL)
			continue;
		ledger->origins[family].name =
			heap_call_name(&(struct heap_event){ .family = family });
		ledger->is_counted[family] = is_of_kind(family, ledger->kind);
	}
	add_pools(ledger, FAMILY_POOL, heap->pools, HEAP_FAMILIES);
	add_pools(ledger, FAMILY_CACHE, heap->caches, FIRST_CACHE_ORIGIN);
}

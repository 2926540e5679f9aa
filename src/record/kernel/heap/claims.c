#include "record/kernel/heap/claims.h"

#include "base/hash.h"

void claims_init(struct claims *claims, uint32_t page_size)
{
	*claims = (struct claims){ g_hash_table_new(hash_packed_key, NULL),
		                   g_hash_table_new(hash_packed_key, NULL), page_size };
}

void claims_clear(struct claims *claims)
{
	g_hash_table_unref(claims->slab);
	g_hash_table_unref(claims->pages);
}

/* Page by page, since a block may be split. Returns whether any was claimed before. */
static bool set_pages(struct claims *claims, const struct kernel_heap_event *event, bool is_claimed)
{
	bool was_claimed = false;

	for (uint64_t offset = 0; offset < event->allocated; offset += claims->page_size) {
		void *page = GSIZE_TO_POINTER(event->address + offset);

		was_claimed |= is_claimed ? !g_hash_table_add(claims->pages, page)
		                          : g_hash_table_remove(claims->pages, page);
	}
	return was_claimed;
}

void claims_allocate(struct claims *claims, const struct kernel_heap_event *event)
{
	void *block = GSIZE_TO_POINTER(event->address);

	if (event->family == FAMILY_PAGES)
		set_pages(claims, event, event->is_in_scope);
	else if (event->is_in_scope)
		g_hash_table_insert(claims->slab, block, GUINT_TO_POINTER(PAST_ALLOCATED));
	else
		g_hash_table_remove(claims->slab, block);
}

enum block_past claims_free(struct claims *claims, const struct kernel_heap_event *event)
{
	if (event->family == FAMILY_PAGES)
		return set_pages(claims, event, false) ? PAST_ALLOCATED : PAST_UNKNOWN;

	void *block = GSIZE_TO_POINTER(event->address);
	enum block_past past = GPOINTER_TO_UINT(g_hash_table_lookup(claims->slab, block));

	if (past == PAST_ALLOCATED)
		g_hash_table_insert(claims->slab, block, GUINT_TO_POINTER(PAST_FREED));
	return past;
}

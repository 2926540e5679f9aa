#include "plan/allocators.h"

#include "plan/special.h"

/* After the role: which arguments are the size, the count and the alignment. */
#define C_ENTRY(name, role, size, count, alignment)                                                \
	{                                                                                          \
		name,                                                                              \
		{                                                                                  \
			role, FAMILY_MALLOC, size, count, alignment, 0                             \
		}                                                                                  \
	}
#define OPERATOR(name, role, family, size, alignment)                                              \
	{                                                                                          \
		name,                                                                              \
		{                                                                                  \
			role, family, size, 0, alignment, 0                                        \
		}                                                                                  \
	}
#define NEW(rest, alignment)                                                                       \
	OPERATOR("_Znwm" rest, ROLE_ALLOCATE, FAMILY_NEW, 1, alignment),                           \
		OPERATOR("_Znam" rest, ROLE_ALLOCATE, FAMILY_NEW_ARRAY, 1, alignment)
#define DELETE(rest, size)                                                                         \
	OPERATOR("_ZdlPv" rest, ROLE_FREE, FAMILY_NEW, size, 0),                                   \
		OPERATOR("_ZdaPv" rest, ROLE_FREE, FAMILY_NEW_ARRAY, size, 0)
#define ALIGNED "St11align_val_t"
#define NOTHROW "RKSt9nothrow_t"

static const struct known_entry {
	const char *name;
	struct allocator_traits traits;
} known_entries[] = {
	C_ENTRY("malloc", ROLE_ALLOCATE, 1, 0, 0),
	C_ENTRY("calloc", ROLE_ALLOCATE, 2, 1, 0),
	C_ENTRY("realloc", ROLE_RESIZE, 2, 0, 0),
	C_ENTRY("reallocarray", ROLE_RESIZE, 3, 2, 0),
	C_ENTRY("memalign", ROLE_ALLOCATE, 2, 0, 1),
	C_ENTRY("aligned_alloc", ROLE_ALLOCATE, 2, 0, 1),
	C_ENTRY("posix_memalign", ROLE_ALLOCATE_INTO, 3, 0, 2),
	C_ENTRY("valloc", ROLE_ALLOCATE, 1, 0, ALIGNED_TO_PAGE),
	C_ENTRY("pvalloc", ROLE_ALLOCATE, 1, 0, ALIGNED_TO_PAGE),
	C_ENTRY("free", ROLE_FREE, 0, 0, 0),
	C_ENTRY("cfree", ROLE_FREE, 0, 0, 0),
	C_ENTRY("free_sized", ROLE_FREE, 2, 0, 0),
	C_ENTRY("free_aligned_sized", ROLE_FREE, 3, 0, 0),

	C_ENTRY("mallocx", ROLE_ALLOCATE, 1, 0, 0),
	C_ENTRY("rallocx", ROLE_RESIZE, 2, 0, 0),
	C_ENTRY("dallocx", ROLE_FREE, 0, 0, 0),
	C_ENTRY("sdallocx", ROLE_FREE, 0, 0, 0),
	C_ENTRY("mi_zalloc", ROLE_ALLOCATE, 1, 0, 0),
	C_ENTRY("mi_mallocn", ROLE_ALLOCATE, 2, 1, 0),
	C_ENTRY("mi_malloc_aligned", ROLE_ALLOCATE, 1, 0, 2),
	C_ENTRY("mi_zalloc_aligned", ROLE_ALLOCATE, 1, 0, 2),
	C_ENTRY("mi_realloc_aligned", ROLE_RESIZE, 2, 0, 3),

	C_ENTRY("mmap", ROLE_MAP, 0, 0, 0),
	C_ENTRY("mmap64", ROLE_MAP, 0, 0, 0),
	C_ENTRY("mremap", ROLE_REMAP, 0, 0, 0),
	C_ENTRY("munmap", ROLE_UNMAP, 0, 0, 0),
	C_ENTRY("_exit", ROLE_EXIT, 0, 0, 0),

	NEW("", 0),
	NEW(NOTHROW, 0),
	NEW(ALIGNED, 2),
	NEW(ALIGNED NOTHROW, 2),
	DELETE("", 0),
	DELETE("m", 2),
	DELETE(NOTHROW, 0),
	DELETE(ALIGNED, 0),
	DELETE("m" ALIGNED, 2),
	DELETE(ALIGNED NOTHROW, 0),
	OPERATOR("_ZSt15get_new_handlerv", ROLE_HANDLER, 0, 0, 0),
	OPERATOR("_ZSt15set_new_handlerPFvvE", ROLE_HANDLER, 0, 0, 0),
};

static uint64_t function_address(const struct dynamic *dynamic, const char *name, uint64_t *size)
{
	struct dynamic_symbol symbol;

	if (!dynamic_lookup(dynamic, name, &symbol) || !symbol.is_defined ||
	    symbol.type != STT_FUNC)
		return 0;
	if (size)
		*size = symbol.size;
	return symbol.address;
}

/* A function with several names may be called by any of them, so only what they share is sure. */
static void add_entry(GArray *entries, struct allocator_entry entry)
{
	for (guint i = 0; i < entries->len; i++) {
		struct allocator_entry *known = &g_array_index(entries, struct allocator_entry, i);

		if (known->address != entry.address)
			continue;
		if (known->traits.role != entry.traits.role)
			return;
		known->traits.family |= entry.traits.family;
		if (known->traits.alignment != entry.traits.alignment)
			known->traits.alignment = 0;
		if (entry.traits.role == ROLE_FREE && known->traits.size != entry.traits.size)
			known->traits.size = 0;
		return;
	}
	g_array_append_val(entries, entry);
}

static bool is_cxx_runtime(const char *soname)
{
	return g_str_has_prefix(soname, "libstdc++.") || g_str_has_prefix(soname, "libc++");
}

struct allocators *allocators_find(const struct dynamic *dynamic)
{
	struct allocators *found = g_new(struct allocators, 1);
	const char *soname = dynamic->soname ?: "";
	bool is_libc = g_str_equal(soname, LIBC);
	bool has_malloc = function_address(dynamic, "malloc", NULL);
	bool is_allocator = has_malloc && (is_libc || dynamic_is_library(dynamic->image));
	uint64_t usable_size = function_address(dynamic, "malloc_usable_size", NULL);

	found->entries = g_array_new(FALSE, FALSE, sizeof(struct allocator_entry));
	found->plan_flags = PLAN_TRACES_HEAP | (is_allocator ? PLAN_IS_ALLOCATOR : 0);
	found->is_programs_own = has_malloc && !is_allocator;
	found->is_sanitizer =
		has_malloc && function_address(dynamic, "__sanitizer_get_allocated_size", NULL);
	for (size_t i = 0; !found->is_sanitizer && i < G_N_ELEMENTS(known_entries); i++) {
		struct allocator_entry entry = { .name = known_entries[i].name,
			                         .usable_size = usable_size,
			                         .traits = known_entries[i].traits };
		bool is_operator = entry.traits.family & (FAMILY_NEW | FAMILY_NEW_ARRAY);

		entry.address = function_address(dynamic, entry.name, &entry.size);
		if (!entry.address || (entry.traits.family == FAMILY_MALLOC && !has_malloc))
			continue;
		if (is_operator && !is_allocator && !is_cxx_runtime(soname))
			found->plan_flags |= PLAN_REPLACES_NEW;
		else if (has_malloc && usable_size)
			entry.traits.usable = is_libc ? USABLE_IN_GLIBC_HEADER : USABLE_BY_CALL;
		add_entry(found->entries, entry);
	}
	return found;
}

const char *allocators_unhooked(const struct allocators *allocators)
{
	for (guint i = 0; allocators && i < allocators->entries->len; i++) {
		const struct allocator_entry *entry =
			&g_array_index(allocators->entries, struct allocator_entry, i);

		if (!entry->is_hooked && entry->traits.role < ROLE_HANDLER)
			return entry->name;
	}
	return NULL;
}

const char *allocators_inlined(const struct allocators *allocators, const struct sources *sources)
{
	for (guint i = 0; i < allocators->entries->len; i++) {
		const struct allocator_entry *entry =
			&g_array_index(allocators->entries, struct allocator_entry, i);
		const struct source *source = sources_at(sources, entry->address);

		if (entry->traits.family == FAMILY_MALLOC && (!source || source->inlined))
			return entry->name;
	}
	return NULL;
}

void allocators_free(struct allocators *allocators)
{
	g_array_unref(allocators->entries);
	g_free(allocators);
}

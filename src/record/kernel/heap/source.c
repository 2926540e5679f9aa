#include "record/kernel/heap/source.h"

#include <unistd.h>

#include "kernel/flags.h"
#include "kernel/tracefs.h"
#include "record/heap/names.h"
#include "record/heap/source.h"
#include "record/kernel/heap/claims.h"
#include "record/kernel/heap/stacks.h"

/* Each tracepoint's spare comes second: see kernel/bpf/spares.h. */
#define PROGRAMS_OF(tracepoint) "at_" #tracepoint, "spare_" #tracepoint

static const char *const programs[] = {
	PROGRAMS_OF(kmalloc),         PROGRAMS_OF(kfree),         PROGRAMS_OF(kmem_cache_alloc),
	PROGRAMS_OF(kmem_cache_free), PROGRAMS_OF(mm_page_alloc), PROGRAMS_OF(mm_page_free),
};

/* On a function, the program that was attached last runs first. */
static const struct {
	const char *program, *function;
} bulk_hooks[] = {
	{ "spare_alloc_bulk", "kmem_cache_alloc_bulk" },
	{ "at_alloc_bulk", "kmem_cache_alloc_bulk" },
	{ "spare_free_bulk", "kmem_cache_free_bulk" },
	{ "at_free_bulk", "kmem_cache_free_bulk" },
};

struct kernel_heap {
	struct kernel_source *source;
	struct claims claims;
	struct kernel_stacks *stacks;
	struct name_table caches, gfp_names;
	GArray *gfp_flags;
	GHashTable *gfps; /* from the bits to 1 + the id of their names */
	bool sees_bulks;
};

struct heap_step {
	struct kernel_record record;
	struct heap_event event;
};

void kernel_heap_prepare(struct kernel_object *object)
{
	for (size_t i = 0; i < G_N_ELEMENTS(programs); i++)
		kernel_object_want(object, programs[i], NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(bulk_hooks); i++) {
		g_autofree char *newer = g_strconcat(bulk_hooks[i].function, "_noprof", NULL);

		if (!kernel_object_want(object, bulk_hooks[i].program, newer))
			kernel_object_want(object, bulk_hooks[i].program, bulk_hooks[i].function);
	}
	kernel_object_want(object, "at_module_load", NULL);
}

static bool attach(struct kernel_heap *heap, GError **error)
{
	struct kernel_object *object = heap->source->object;

	kernel_object_attach(object, "at_module_load", NULL); /* A kernel may have no modules. */
	heap->sees_bulks = true;
	for (size_t i = 0; i < G_N_ELEMENTS(bulk_hooks); i++)
		heap->sees_bulks &= kernel_object_attach(object, bulk_hooks[i].program, NULL);
	if (!heap->sees_bulks)
		session_note(
			heap->source->recording->session,
			"the kernel's bulk allocations and frees cannot be hooked, so some blocks "
			"will seem to stay, and no double free is found");
	for (size_t i = 0; i < G_N_ELEMENTS(programs); i++)
		if (!kernel_object_attach(object, programs[i], error))
			return false;
	kernel_object_forget_missed(object);
	return true;
}

struct kernel_heap *kernel_heap_open(struct kernel_source *source, GError **error)
{
	g_autofree char *format = tracefs_read("events/kmem/kmalloc/format", error);
	struct kernel_heap_terms *terms =
		format ? kernel_object_memory(source->object, ".data.heap", error) : NULL;

	if (!terms)
		return NULL;
	*terms = (struct kernel_heap_terms){ source->symbols->page_array, getpagesize(), 0 };

	struct kernel_heap *heap = g_new(struct kernel_heap, 1);

	*heap = (struct kernel_heap){
		.source = source,
		.stacks =
			kernel_stacks_new(source->recording, source->symbols, &terms->module_loads),
		.caches =
			name_table_new(source->recording->writer, RECORD_CACHE, "(further caches)"),
		.gfp_names =
			name_table_new(source->recording->writer, RECORD_GFP, "(further flags)"),
		.gfp_flags = kernel_flags_parse(format, "gfp_flags"),
		.gfps = g_hash_table_new(NULL, NULL),
	};
	claims_init(&heap->claims, terms->page_size);
	if (attach(heap, error))
		return heap;
	kernel_heap_free(heap);
	return NULL;
}

void kernel_heap_free(struct kernel_heap *heap)
{
	claims_clear(&heap->claims);
	kernel_stacks_free(heap->stacks);
	name_table_clear(&heap->caches);
	name_table_clear(&heap->gfp_names);
	g_array_unref(heap->gfp_flags);
	g_hash_table_unref(heap->gfps);
	g_free(heap);
}

static uint32_t gfp_id(struct kernel_heap *heap, uint32_t gfp)
{
	uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(heap->gfps, GUINT_TO_POINTER(gfp)));

	if (known)
		return known - 1;

	g_autofree char *names = kernel_flags_format(heap->gfp_flags, gfp);
	uint32_t id = name_table_id(&heap->gfp_names, names);

	g_hash_table_insert(heap->gfps, GUINT_TO_POINTER(gfp), GUINT_TO_POINTER(id + 1));
	return id;
}

/* Whether it belongs in the trace: a free does if its block or its task is in scope. */
static bool describe(struct kernel_heap *heap, const struct kernel_heap_event *told,
                     struct heap_event *event)
{
	if (!told->frees) {
		claims_allocate(&heap->claims, told);
		if (!told->is_in_scope)
			return false;
		event->block =
			(struct heap_block){ told->address, told->requested, told->allocated, 0 };
		event->gfp = gfp_id(heap, told->gfp);
		event->node = told->node + 1;
		return true;
	}
	event->op = HEAP_FREE;
	event->block.address = told->address;
	event->block.requested = told->family == FAMILY_PAGES ? told->allocated : 0;
	event->past = claims_free(&heap->claims, told);
	/* A bulk allocation that fails frees what it has got so far, which nobody has seen. */
	if (event->past == PAST_FREED && (told->is_bulk || !heap->sees_bulks))
		event->past = PAST_UNKNOWN;
	return event->past != PAST_UNKNOWN || told->is_in_scope;
}

void kernel_heap_take(const struct kernel_record *record, unsigned cpu, void *data)
{
	struct kernel_heap *heap = data;

	if (record->type != KERNEL_HEAP) {
		kernel_threads_take(record, cpu, &heap->source->threads);
		return;
	}

	const struct kernel_heap_event *told = (const void *)(record + 1);
	struct heap_step step = { *record, { .family = told->family, .cpu = cpu % HEAP_CPUS } };

	if (!describe(heap, told, &step.event))
		return;
	step.record.size = sizeof(step);
	step.event.stack = kernel_stacks_intern(heap->stacks, record);
	if (told->family == FAMILY_CACHE)
		step.event.pool = name_table_id(&heap->caches, told->cache);
	kernel_threads_take(&step.record, cpu, &heap->source->threads);
}

void kernel_heap_write_step(struct scribe *scribe, const struct kernel_record *step)
{
	struct heap_step copy;

	memcpy(&copy, step, sizeof(copy));
	heap_source_write(scribe, &copy.event, step->time);
}

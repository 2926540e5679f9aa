#include "record/catalog.h"

#include <sys/mman.h>

#include "base/hash.h"
#include "base/lock.h"
#include "plan/arguments/request.h"
#include "trace/encoder.h"

enum {
	SITE_IDS = 1 << (EVENT_VALUE_SHIFT - EVENT_KIND_BITS), /* all that an event can name */
	PLAIN_CODES_SIZE = SITE_IDS * sizeof(uint32_t),
	MAX_KERNEL_SITES = 1 << 20, /* they follow the program's */
	SITES_SIZE = (MAX_SITES + MAX_KERNEL_SITES) * sizeof(struct site *),
};

struct catalog {
	const struct shared *shared;
	struct planner *planner;
	struct trace_writer *writer;
	/* Read without the lock. They are large, but only the part in use is ever touched. */
	_Atomic uint32_t *plain_codes;
	struct site *_Atomic *sites;

	GMutex lock;
	GHashTable *sites_by_key;
	GHashTable *module_ids, *function_ids; /* to 1 + the id */
	GHashTable *called;
	GPtrArray *sourceless; /* those of `called` whose source is not written yet */
	GHashTable *programs;  /* paths, by 1 + the planner's id */
	uint32_t processes, threads;
};

struct keyed_site {
	uint64_t key;
	struct site site;
};

static guint hash_key(const void *key)
{
	return (*(const uint64_t *)key * HASH_MULTIPLIER) >> 32;
}

static void *map_zeros(size_t size)
{
	void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (start == MAP_FAILED)
		g_error("out of address space; raise 'ulimit -v'");
	return start;
}

struct catalog *catalog_new(const struct shared *shared, struct planner *planner,
                            struct trace_writer *writer)
{
	struct catalog *catalog = g_new(struct catalog, 1);

	*catalog = (struct catalog){
		.shared = shared,
		.planner = planner,
		.writer = writer,
		.plain_codes = map_zeros(PLAIN_CODES_SIZE),
		.sites = map_zeros(SITES_SIZE),
		.sites_by_key = g_hash_table_new_full(hash_key, g_int64_equal, g_free, NULL),
		.module_ids = g_hash_table_new(NULL, NULL),
		.function_ids = g_hash_table_new(NULL, NULL),
		.called = g_hash_table_new(NULL, NULL),
		.sourceless = g_ptr_array_new(),
		.programs = g_hash_table_new(NULL, NULL),
	};
	return catalog;
}

void catalog_free(struct catalog *catalog)
{
	munmap((void *)catalog->plain_codes, PLAIN_CODES_SIZE);
	munmap((void *)catalog->sites, SITES_SIZE);
	g_hash_table_unref(catalog->sites_by_key);
	g_hash_table_unref(catalog->module_ids);
	g_hash_table_unref(catalog->function_ids);
	g_hash_table_unref(catalog->called);
	g_ptr_array_unref(catalog->sourceless);
	g_hash_table_unref(catalog->programs);
	g_free(catalog);
}

/* The next id in `ids` if `thing` has none yet, which it then returns true for. */
static bool assign_id(GHashTable *ids, const void *thing, uint64_t *id)
{
	size_t known = GPOINTER_TO_SIZE(g_hash_table_lookup(ids, thing));

	*id = known ? known - 1 : g_hash_table_size(ids);
	return !known && g_hash_table_insert(ids, (void *)thing, GSIZE_TO_POINTER(*id + 1));
}

static uint64_t module_id(struct catalog *catalog, const struct module *module)
{
	uint64_t id;

	if (assign_id(catalog->module_ids, module, &id))
		trace_write_record(catalog->writer, RECORD_MODULE, "usss", id, module->path,
		                   module->name, module->build_id);
	return id;
}

static uint64_t function_id(struct catalog *catalog, const struct function *function)
{
	uint64_t id;

	if (assign_id(catalog->function_ids, function, &id))
		trace_write_record(catalog->writer, RECORD_FUNCTION, "uuuus", id,
		                   module_id(catalog, function->module), function->address,
		                   function->size, function->symbol);
	return id;
}

uint64_t catalog_function_id(struct catalog *catalog, const struct function *function)
{
	LOCKED(&catalog->lock);

	return function_id(catalog, function);
}

static struct site *define_site(struct catalog *catalog, uint64_t key)
{
	const struct function *callee =
		planner_function(catalog->planner, key >> SITE_LOCATION_BITS);

	if (!callee)
		return NULL;

	uint64_t offset = 0, location = key & ((UINT64_C(1) << SITE_LOCATION_BITS) - 1);
	const struct function *family = planner_function(catalog->planner, callee->family);
	const struct function *caller =
		location ? planner_locate(catalog->planner, location, &offset) : NULL;
	struct keyed_site *keyed = g_new(struct keyed_site, 1);

	keyed->key = key;
	keyed->site = (struct site){
		.slow_ns = callee->slow_ns ?: family->slow_ns,
		.family = family,
		.id = g_hash_table_size(catalog->sites_by_key),
		.function = callee->family,
		.caller = caller ? caller->family : 0,
		.is_part = callee->is_part,
		.caller_is_part = caller && caller->is_part,
		.is_wanted = callee->is_wanted,
		.is_unrecorded = callee->is_unrecorded,
		.measured = callee->is_measured ? callee : NULL,
		.awaits_result = callee->values && callee->values->filters_result,
	};
	g_hash_table_add(catalog->sites_by_key, keyed);
	if (g_hash_table_add(catalog->called, (void *)family))
		g_ptr_array_add(catalog->sourceless, (void *)family);

	uint64_t callee_id = function_id(catalog, family);
	trace_write_record(catalog->writer, RECORD_SITE, "uuuu", (uint64_t)keyed->site.id,
	                   callee_id, caller ? function_id(catalog, caller) + 1 : 0, offset);
	return &keyed->site;
}

static struct site *learn_site(struct catalog *catalog, uint32_t index)
{
	LOCKED(&catalog->lock);

	if (catalog->sites[index])
		return catalog->sites[index];

	uint64_t key = *(const volatile uint64_t *)&catalog->shared->sites[index].key;
	struct keyed_site *known = g_hash_table_lookup(catalog->sites_by_key, &key);
	struct site *site = known ? &known->site : define_site(catalog, key);

	catalog->sites[index] = site;
	if (site && !site->is_part && !site->awaits_result && !site->slow_ns && !site->measured)
		catalog->plain_codes[index] = entry_code(site->id);
	return site;
}

static void define_kernel_site(struct catalog *catalog, uint32_t index,
                               const struct function *function)
{
	LOCKED(&catalog->lock);

	if (catalog->sites[index])
		return;

	struct keyed_site *keyed = g_new(struct keyed_site, 1);

	/* No function of the program has the id 0, so no other key is as small. */
	*keyed = (struct keyed_site){ index,
		                      { .slow_ns = function->slow_ns,
		                        .family = function,
		                        .id = g_hash_table_size(catalog->sites_by_key),
		                        .is_wanted = function->is_wanted } };
	g_hash_table_add(catalog->sites_by_key, keyed);
	trace_write_record(catalog->writer, RECORD_SITE, "uu", (uint64_t)keyed->site.id,
	                   function_id(catalog, function));
	catalog->sites[index] = &keyed->site;
}

const struct site *catalog_site(struct catalog *catalog, uint64_t word)
{
	uint32_t index = event_site(word);

	if (index >= MAX_SITES)
		return index < MAX_SITES + MAX_KERNEL_SITES ? catalog->sites[index] : NULL;
	return catalog->sites[index] ?: learn_site(catalog, index);
}

uint64_t catalog_kernel_entry(struct catalog *catalog, const struct function *function)
{
	uint32_t index = MAX_SITES + function->id;

	if (G_UNLIKELY(!catalog->sites[index]))
		define_kernel_site(catalog, index, function);
	return event_word(EVENT_ENTRY, index, 0);
}

const _Atomic uint32_t *catalog_plain_codes(const struct catalog *catalog)
{
	return catalog->plain_codes;
}

uint32_t catalog_add_thread(struct catalog *catalog, uint32_t *process, struct process_entry entry,
                            uint32_t tid, const char *name)
{
	LOCKED(&catalog->lock);

	if (!*process) {
		const char *path =
			g_hash_table_lookup(catalog->programs, GUINT_TO_POINTER(entry.program));

		trace_write_record(catalog->writer, RECORD_PROCESS, "uuus",
		                   (uint64_t)catalog->processes, (uint64_t)entry.pid,
		                   (uint64_t)entry.parent_pid, path ?: entry.path ?: "");
		*process = ++catalog->processes;
	}
	trace_write_record(catalog->writer, RECORD_THREAD, "uuus", (uint64_t)catalog->threads,
	                   (uint64_t)*process - 1, (uint64_t)tid, name);
	return catalog->threads++;
}

void catalog_add_program(struct catalog *catalog, const struct module *module)
{
	LOCKED(&catalog->lock);

	g_hash_table_insert(catalog->programs, GUINT_TO_POINTER(module->id + 1),
	                    (char *)module->path);
}

static const struct function *take_sourceless(struct catalog *catalog)
{
	LOCKED(&catalog->lock);
	GPtrArray *functions = catalog->sourceless;

	return functions->len ? g_ptr_array_steal_index(functions, functions->len - 1) : NULL;
}

void catalog_write_sources(struct catalog *catalog)
{
	for (const struct function *function; (function = take_sourceless(catalog));) {
		struct function_source source = planner_source(function);

		if (source.file)
			trace_write_record(catalog->writer, RECORD_SOURCE, "usuu",
			                   catalog_function_id(catalog, function), source.file,
			                   (uint64_t)source.line, (uint64_t)source.inlined);
	}
}

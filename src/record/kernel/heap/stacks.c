#include "record/kernel/heap/stacks.h"

#include <inttypes.h>
#include <string.h>

#include "base/hash.h"

enum {
	/* The last function of a module has no end in the list of symbols. */
	LONGEST_LAST_FUNCTION = 4096,
};

/* Parts of the names of the functions through which pages and bulks are asked for. */
static const char *const allocators[] = {
	"alloc_pages",    "alloc_frozen_pages", "folio_alloc",           "alloc_folio",
	"get_free_pages", "get_zeroed_page",    "kmem_cache_alloc_bulk", "kmem_cache_free_bulk",
};

struct frame_place {
	const struct function *function; /* or NULL */
	uint64_t offset;
	uint64_t location; /* 0 until it is in the trace */
	uint32_t
		module_loads; /* when it was looked up. Another module may have the address later */
	bool is_permanent, is_allocator;
};

struct kernel_stacks {
	struct recording *recording;
	const volatile uint32_t *module_loads;
	const struct kernel_symbols *symbols;
	struct kernel_symbols *later_symbols; /* the same, once they have been read again */
	uint32_t loads_before_reading, loads_after_reading;
	uint32_t loads_at_event;
	GHashTable *by_address;          /* of struct frame_place */
	GHashTable *modules, *functions; /* by name. They outlast the symbols */
	struct stack_trail trail;
};

struct kernel_stacks *kernel_stacks_new(struct recording *recording,
                                        const struct kernel_symbols *symbols,
                                        const volatile uint32_t *module_loads)
{
	struct kernel_stacks *stacks = g_new0(struct kernel_stacks, 1);

	stacks->recording = recording;
	stacks->module_loads = module_loads;
	stacks->symbols = symbols;
	stacks->by_address = g_hash_table_new_full(hash_packed_key, NULL, NULL, g_free);
	stacks->modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	stacks->functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return stacks;
}

void kernel_stacks_free(struct kernel_stacks *stacks)
{
	g_clear_pointer(&stacks->later_symbols, kernel_symbols_free);
	g_hash_table_unref(stacks->by_address);
	g_hash_table_unref(stacks->modules);
	g_hash_table_unref(stacks->functions);
	g_free(stacks);
}

static const struct kernel_symbol *symbol_around(const struct kernel_symbols *symbols,
                                                 uint64_t address)
{
	const struct kernel_symbol *symbol = kernel_symbol_at(symbols, address);
	const struct kernel_symbol *last =
		&g_array_index(symbols->list, struct kernel_symbol, symbols->list->len - 1);
	bool has_end = symbol && symbol != last && symbol[1].module == symbol->module;

	return has_end || (symbol && address - symbol->address < LONGEST_LAST_FUNCTION) ? symbol
	                                                                                : NULL;
}

static void read_symbols_again(struct kernel_stacks *stacks)
{
	stacks->loads_before_reading = *stacks->module_loads;

	struct kernel_symbols *symbols = kernel_symbols_read(NULL);

	if (!symbols)
		return;
	g_clear_pointer(&stacks->later_symbols, kernel_symbols_free);
	stacks->symbols = stacks->later_symbols = symbols;
	stacks->loads_after_reading = *stacks->module_loads;
}

/* The kernel lists the newest module first. One that came after the event cannot be meant. */
static const struct kernel_symbol *symbol_for(struct kernel_stacks *stacks, uint64_t address)
{
	const struct kernel_symbol *symbol = symbol_around(stacks->symbols, address);

	if (symbol && !symbol->module->id)
		return symbol;
	if (stacks->loads_at_event > stacks->loads_before_reading)
		read_symbols_again(stacks);
	symbol = symbol_around(stacks->symbols, address);
	return symbol && stacks->loads_at_event + symbol->module->id > stacks->loads_after_reading
	               ? symbol
	               : NULL;
}

static const struct module *module_named(struct kernel_stacks *stacks, const char *name)
{
	struct module *module = g_hash_table_lookup(stacks->modules, name);

	if (module)
		return module;

	char *copy = g_strdup(name);

	module = g_memdup2(&(struct module){ .path = copy, .name = copy, .build_id = "" },
	                   sizeof(*module));
	g_hash_table_insert(stacks->modules, copy, module);
	return module;
}

static const struct function *function_of(struct kernel_stacks *stacks,
                                          const struct kernel_symbol *symbol)
{
	g_autofree char *key = g_strdup_printf("%" PRIx64 "/%s/%s", symbol->address,
	                                       symbol->module->name, symbol->name);
	struct function *function = g_hash_table_lookup(stacks->functions, key);

	if (function)
		return function;
	function = g_new(struct function, 1);
	*function = (struct function){
		.module = module_named(stacks, symbol->module->name),
		.symbol = strrchr(key, '/') + 1,
		.address = symbol->address - kernel_module_start(symbol->module),
	};
	g_hash_table_insert(stacks->functions, g_steal_pointer(&key), function);
	return function;
}

static void look_up(struct kernel_stacks *stacks, struct frame_place *place, uint64_t address)
{
	const struct kernel_symbol *symbol = symbol_for(stacks, address - 1);
	const struct function *function = symbol ? function_of(stacks, symbol) : NULL;

	*place = (struct frame_place){
		.function = function,
		.offset = symbol ? address - symbol->address : 0,
		.location = function == place->function ? place->location : 0,
		.module_loads = stacks->loads_at_event,
		.is_permanent = symbol && !symbol->module->id,
	};
	for (size_t i = 0; symbol && i < G_N_ELEMENTS(allocators); i++)
		place->is_allocator |= strstr(symbol->name, allocators[i]) != NULL;
}

static struct frame_place *place_at(struct kernel_stacks *stacks, uint64_t address)
{
	void *key = GSIZE_TO_POINTER(address);
	struct frame_place *place = g_hash_table_lookup(stacks->by_address, key);

	if (place && (place->is_permanent || place->module_loads == stacks->loads_at_event))
		return place;
	if (!place)
		g_hash_table_insert(stacks->by_address, key, place = g_new0(struct frame_place, 1));
	look_up(stacks, place, address);
	return place;
}

static uint64_t location_of(struct kernel_stacks *stacks, uint64_t address)
{
	struct frame_place *place = place_at(stacks, address);

	if (!place->location && place->function)
		place->location = places_add(heap_source_places(stacks->recording), place->function,
		                             place->offset);
	return place->location ?: LOCATION_UNKNOWN;
}

/* The index of the allocator's caller; `count` if the stack does not reach it. */
static size_t find_caller(struct kernel_stacks *stacks, const struct kernel_heap_event *event,
                          size_t count)
{
	size_t i = 0;

	if (event->call_site) {
		while (i < count && event->frames[i] != event->call_site)
			i++;
		return i;
	}
	while (i < count && !place_at(stacks, event->frames[i])->is_allocator)
		i++;
	while (i < count && place_at(stacks, event->frames[i])->is_allocator)
		i++;
	return i;
}

uint32_t kernel_stacks_intern(struct kernel_stacks *stacks, const struct kernel_record *record)
{
	const struct kernel_heap_event *event = (const void *)(record + 1);
	size_t frames_start = sizeof(*record) + offsetof(struct kernel_heap_event, frames);
	size_t frame_count = (record->size - MIN(record->size, frames_start)) / sizeof(uint64_t);
	uint64_t locations[KERNEL_STACK_FRAMES + 1];
	unsigned count = 0;

	stacks->loads_at_event = record->id;
	for (size_t i = find_caller(stacks, event, frame_count); i < frame_count; i++)
		locations[count++] = location_of(stacks, event->frames[i]);
	if (count && frame_count == KERNEL_STACK_FRAMES)
		locations[count++] = LOCATION_TOO_DEEP;
	if (!count && event->call_site)
		locations[count++] = location_of(stacks, event->call_site);
	return places_intern(heap_source_places(stacks->recording), &stacks->trail, locations,
	                     count);
}

#include "binary/sources.h"

#include <string.h>

#include "binary/dies.h"

enum {
	MAX_ORIGIN_LINKS = 8,
};

struct sources {
	GHashTable *all; /* a set: each unit describes a header's function anew */
	GHashTable *by_address;
	GHashTable *displaced; /* by name: those whose code the linker discarded or merged */
	GPtrArray *inlined;
	GStringChunk *strings;
};

struct walk {
	struct sources *sources;
	GHashTable *by_origin; /* from where a description lies in memory to its struct source */
};

/* Strings are interned, so their addresses compare them. */
static guint source_hash(const void *key)
{
	const struct source *source = key;

	return g_direct_hash(source->name) * 31 + source->line;
}

static gboolean source_equal(const void *left, const void *right)
{
	const struct source *a = left, *b = right;

	return a->name == b->name && a->file == b->file && a->line == b->line;
}

static struct source *describe(struct sources *sources, Dwarf_Die *die)
{
	const char *name = die_name(die);
	g_autofree char *file = die_file(die, DW_AT_decl_file);
	struct source key = {
		.name = g_string_chunk_insert_const(sources->strings, name),
		.file = file ? g_string_chunk_insert_const(sources->strings, file) : NULL,
		.line = die_number(die, DW_AT_decl_line),
	};
	struct source *source = g_hash_table_lookup(sources->all, &key);

	if (!source) {
		source = g_memdup2(&key, sizeof(key));
		g_hash_table_add(sources->all, source);
	}
	return source;
}

static struct source *source_of(struct walk *walk, Dwarf_Die origin)
{
	Dwarf_Attribute link;

	for (int i = 0; i < MAX_ORIGIN_LINKS; i++)
		if (!dwarf_formref_die(dwarf_attr(&origin, DW_AT_abstract_origin, &link), &origin))
			break;

	struct source *source = g_hash_table_lookup(walk->by_origin, origin.addr);

	if (!source) {
		source = describe(walk->sources, &origin);
		g_hash_table_insert(walk->by_origin, origin.addr, source);
	}
	return source;
}

/* Many units may describe one function of a header, but its inlined calls count once. */
static bool add_function(Dwarf_Die *die, void *data)
{
	struct walk *walk = data;
	Dwarf_Addr entry = die_entry(die), base, start, end;

	if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
		return false;

	struct source *source = source_of(walk, *die);

	if (!entry || sources_at(walk->sources, entry)) {
		g_hash_table_insert(walk->sources->displaced, (char *)source->name, source);
		return false;
	}
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		g_hash_table_insert(walk->sources->by_address, GSIZE_TO_POINTER(start), source);
	return true;
}

static void add_inlined(Dwarf_Die *die, void *data)
{
	struct walk *walk = data;
	struct source *source = source_of(walk, *die);

	/*
	 * gcc splits functions in two and may inline the tail again, "called" from the first line.
	 */
	if (source->line == die_number(die, DW_AT_call_line) &&
	    die_number(die, DW_AT_decl_column) == die_number(die, DW_AT_call_column) &&
	    die_number(die, DW_AT_decl_file) == die_number(die, DW_AT_call_file) &&
	    dwarf_hasattr(die, DW_AT_call_column))
		return;
	if (source->inlined++ == 0)
		g_ptr_array_add(walk->sources->inlined, source);
}

struct sources *sources_read(const struct image *image)
{
	static const struct scope_visitor visitor = { add_function, add_inlined };
	struct sources *sources = g_new(struct sources, 1);
	g_autoptr(GHashTable) by_origin = g_hash_table_new(NULL, NULL);
	struct walk walk = { sources, by_origin };
	struct debug_info info = debug_info_open(image);
	struct unit unit = { 0 };

	*sources = (struct sources){
		.all = g_hash_table_new_full(source_hash, source_equal, g_free, NULL),
		.by_address = g_hash_table_new(NULL, NULL),
		.displaced = g_hash_table_new(g_str_hash, g_str_equal),
		.inlined = g_ptr_array_new(),
		.strings = g_string_chunk_new(4096),
	};
	while (unit_next(info.dwarf, &unit))
		unit_visit_scopes(&unit, &visitor, &walk);
	debug_info_close(&info);
	return sources;
}

void sources_free(struct sources *sources)
{
	g_hash_table_unref(sources->all);
	g_hash_table_unref(sources->by_address);
	g_hash_table_unref(sources->displaced);
	g_ptr_array_unref(sources->inlined);
	g_string_chunk_free(sources->strings);
	g_free(sources);
}

const struct source *sources_at(const struct sources *sources, uint64_t address)
{
	return g_hash_table_lookup(sources->by_address, GSIZE_TO_POINTER(address));
}

const struct source *sources_folded(const struct sources *sources, uint64_t address,
                                    const char *symbol)
{
	const struct source *kept = sources_at(sources, address);

	return kept && !g_str_equal(kept->name, symbol)
	               ? g_hash_table_lookup(sources->displaced, symbol)
	               : NULL;
}

GPtrArray *sources_inlined(const struct sources *sources)
{
	return sources->inlined;
}
